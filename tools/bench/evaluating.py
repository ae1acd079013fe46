"""Expressions on arrays, with no kernel of one's own."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness import MIB, Bench, Side, expect, report, run

# An array is timed so many times in a row.
SMALL, BATCH = 1000, 200
LARGE_BATCH_ON_GPU = 20
FUSED = "sqrt(x*x + y*y) * 2.5 + 1"
DISTANCE = "sum((x - y)**2)"
# Each as a function of NumPy, or a library like it, and two arrays.
Expressions = dict[str, Callable[[Any, Any, Any], Any]]
ON_VECTORS: Expressions = {
    FUSED: lambda xp, x, y: xp.sqrt(x * x + y * y) * 2.5 + 1,
    DISTANCE: lambda xp, x, y: xp.sum((x - y) ** 2),
    "cumsum(x)": lambda xp, x, _: xp.cumsum(x),
    "sort(x)": lambda xp, x, _: xp.sort(x),
    "std(x)": lambda xp, x, _: xp.std(x),
    "x[y > 0.5]": lambda _, x, y: x[y > 0.5],
    "x[i32(y * 999)]": lambda _, x, y: x[(y * 999).astype("i4")],
    "fft(x)": lambda xp, x, _: xp.fft.fft(x),
    "rfft(x)": lambda xp, x, _: xp.fft.rfft(x),
}
ON_MATRICES: Expressions = {
    "x.T + y": lambda _, x, y: x.T + y,
    "sum(x, axis=0)": lambda xp, x, _: xp.sum(x, axis=0),
    "x @ y": lambda _, x, y: x @ y,
}
EXPRESSIONS = ON_VECTORS | ON_MATRICES
IN_PYOPENCL = (FUSED, DISTANCE, "cumsum(x)")
SCRIPT = """import sys, {} as xp
x, y = xp.load(sys.argv[1]), xp.load(sys.argv[2])
xp.save(sys.argv[3], xp.sqrt(x*x + y*y) * 2.5 + 1)"""


def make_inputs(count: int) -> Any:
    return np.random.default_rng(count).random((2, count), np.float32)


def time_peer(bench: Bench, text: str, inputs: Any, batch: int) -> dict[str, float]:
    function, xp = EXPRESSIONS[text], bench.peer.functions()
    x, y = map(xp.asarray, inputs)
    ways = {bench.library: partial(function, xp)}
    if bench.library == "CuPy" and text in (FUSED, DISTANCE):
        ways["`cupy.fuse`"] = xp.fuse(kernel_name="fused")(lambda a, b: function(xp, a, b))

    def repeat(way: Callable[[Any, Any], Any]) -> None:
        for _ in range(batch):
            way(x, y)
        bench.peer.finish()

    return {name: bench.timed_peer(partial(repeat, way)) / batch for name, way in ways.items()}


def is_right(text: str, got: Any, inputs: Any) -> bool:
    function = EXPRESSIONS[text]
    if "@" in text:
        # Some rows stand for all, which would take NumPy too long.
        return np.allclose(got[::97], function(np, inputs[0, ::97], inputs[1]), rtol=1e-4, atol=0)
    if "fft" in text:
        # So do some frequencies. The first is the largest, and sets the scale of the errors.
        turns = np.arange(len(inputs[0])) / len(inputs[0])
        return all(
            abs(got[k] - inputs[0] @ np.exp(-2j * np.pi * k * turns)) < 1e-6 * abs(got[0])
            for k in (0, 333)
        )
    # NumPy's sums of floats, where it adds one by one, are too far off to check against.
    expected = function(np, *(inputs.astype(float) if "sum(x" in text else inputs))
    return np.allclose(got, expected, rtol=1e-5, atol=0)


def time_expression(bench: Bench, text: str, inputs: Any, batch: int) -> None:
    def evaluate(side: Side) -> None:
        side.ctl(*[f"eval z = {text}"] * batch)

    own = bench.timed(evaluate) / batch
    for side in bench.sides:
        side.ctl(f"save z {bench.scratch}/z.npy")
        expect(is_right(text, np.load(bench.scratch / "z.npy"), inputs), text)
    (bench.scratch / "z.npy").unlink()
    has_peer = bench.has_peers and (bench.library == "CuPy" or text in IN_PYOPENCL)
    others = time_peer(bench, text, inputs, batch) if has_peer else {}
    if text == DISTANCE and batch < BATCH and bench.has_peers:
        others["C's copy of as many bytes, read and written"] = bench.native(
            ("across", inputs[0].nbytes, 0)
        )[0]
    shape = " x ".join(f"{size:,}" for size in inputs[0].shape)
    report(f"`eval z = {text}`, {shape} floats", own, others)


def upload(bench: Bench, inputs: Any) -> None:
    for name, values in zip("xy", inputs, strict=True):
        np.save(path := bench.scratch / "input.npy", values)
        bench.ctl(f"load {name} {path}")
    path.unlink()


def expressions_of(bench: Bench, count: int) -> None:
    is_gpu = bench.info["kind"] == "gpu"
    inputs = make_inputs(count)
    batch = BATCH if count == SMALL else LARGE_BATCH_ON_GPU if is_gpu else 1
    upload(bench, inputs)
    for text in ON_VECTORS:
        time_expression(bench, text, inputs, batch)
    # A CPU's product of the large matrices would take minutes.
    side = math.isqrt(count if is_gpu else min(count, MIB))
    inputs = inputs[:, : side**2].reshape(2, side, side)
    upload(bench, inputs)
    for text in ON_MATRICES:
        time_expression(bench, text, inputs, batch)


def expressions(bench: Bench) -> None:
    for count in (SMALL, min(64_000_000, bench.large // 16)):
        expressions_of(bench, count)


def expression_files(bench: Bench) -> None:
    inputs = make_inputs(16 * MIB)
    x, y, z = (bench.scratch / f"{name}.npy" for name in "xyz")
    np.save(x, inputs[0])
    np.save(y, inputs[1])
    expected = EXPRESSIONS[FUSED](np, *inputs)

    def xpu(side: Side) -> None:
        command = [side.server.build / "xpu", "eval", "--device", side.device.name]
        command += ["--mount", side.server.mount, FUSED, f"x={x}", f"y={y}", "-o", z]
        run(*command, environment=side.server.environment)

    def remove_result(*_: object) -> None:
        z.unlink(missing_ok=True)

    own, others = bench.timed(xpu, remove_result), {}
    expect(np.array_equal(np.load(z), expected), str(z))
    for name in ["NumPy", *["CuPy"] * (bench.library == "CuPy")] if bench.has_peers else []:
        script = partial(run, sys.executable, "-c", SCRIPT.format(name.lower()), x, y, z)
        others[f"a {name} script"] = bench.timed_peer(script, remove_result)
        expect(np.allclose(np.load(z), expected), name)
    report("`xpu eval` on two 64 MiB `.npy` files, to a third", own, others)
    for side in bench.sides:
        (side.device / "contexts/xpu-0").rmdir()
    for path in (x, y, z):
        path.unlink()
