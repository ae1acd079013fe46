#!/usr/bin/python3
"""Conway's Life on a board that NumPy and the kernel share.   xpu with ./life.py 100 < board.txt"""

import os
import sys
from pathlib import Path

import numpy

SOURCE = """
kernel void life(global const uchar *board, global uchar *next)
{
    int x = get_global_id(0), width = get_global_size(0);
    int y = get_global_id(1), height = get_global_size(1);
    int alive = 0;

    for (int row = y - 1; row <= y + 1; row++)
        for (int column = x - 1; column <= x + 1; column++)
            alive += board[(row + height) % height * width + (column + width) % width];
    next[y * width + x] = alive == 3 || (alive == 4 && board[y * width + x]);
}
"""

gpu = Path(os.environ["XPU_CONTEXT"])
(gpu / "programs/life").mkdir(exist_ok=True)
(gpu / "programs/life/image").write_text(SOURCE)

start = numpy.array([list(line) for line in sys.stdin.read().split()]) == "#"
height, width = start.shape
(gpu / "ctl").write_text(f"alloc host/board {start.size}\nalloc next {start.size}\n")

# This array is the buffer itself: nothing below reads or writes its file.
board = numpy.memmap(gpu / "map/board", numpy.uint8, "r+", shape=start.shape)
board[:] = start
generation = f"run life/life global={width},{height} host/board next\ncopy next host/board\n"
(gpu / "ctl").write_text(generation * int(sys.argv[1]))

for row in numpy.where(board, "#", "."):
    print("".join(row))
