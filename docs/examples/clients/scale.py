#!/usr/bin/python3
"""Multiplies numbers by the first.     xpu with ./scale.py 2.5 1 2 3 4"""

import os
import sys
from array import array
from pathlib import Path

SOURCE = "kernel void scale(float a, global float *x) { x[get_global_id(0)] *= a; }"

factor, *numbers = sys.argv[1:]
os.chdir(os.environ["XPU_CONTEXT"])
try:
    Path("programs/scale").mkdir(exist_ok=True)
    Path("programs/scale/image").write_text(SOURCE)
    Path("buffers/x").write_bytes(array("f", map(float, numbers)).tobytes())
    Path("programs/scale/kernels/scale").write_text(f"global={len(numbers)} {factor} x\n")
except OSError as error:
    sys.exit(f"{error}: {Path('error').read_text().strip()}")

for number in array("f", Path("buffers/x").read_bytes()):
    print(f"{number:g}")
