"""What every measurement needs: a device, its contenders, a clock and the table."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from peers import SOURCE, Words, open_peer

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
ROUNDS = 5


def median(measure: Callable[[], float], rounds: int = ROUNDS) -> float:
    """The median of several measurements, after one to warm up."""
    measure()
    return statistics.median(measure() for _ in range(rounds))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def rounds_for(size: int) -> int:
    """Small transfers need many rounds to rise above the noise."""
    return ROUNDS if size > MIB else 200


def timed(
    work: Callable[[], object], before: Callable[[], object] = lambda: None, rounds: int = ROUNDS
) -> float:
    def measure() -> float:
        before()
        return seconds(work)

    return median(measure, rounds)


def run(*command: object) -> str:
    return subprocess.run(
        [str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def random_words(size: int) -> Words:
    return np.random.default_rng(size).integers(1 << 32, size=size // 4, dtype=np.uint32)


def expect(right: object, what: str) -> None:
    if not right:
        raise SystemExit(f"wrong result: {what}")


def expect_file(path: Path, words: Words) -> None:
    expect(np.array_equal(np.fromfile(path, np.uint32), words), str(path))


def show_size(size: int) -> str:
    unit, name = next(
        pair for pair in [(GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")] if size >= pair[0]
    )
    return f"{size // unit} {name}"


def show_time(time_taken: float, size: int) -> str:
    if size >= 16 * MIB:
        rate = size / time_taken / 1e9
        return f"{rate:.{0 if rate >= 100 else 1}f} GB/s"
    unit, name = (1e-3, "ms") if time_taken >= 1e-3 else (1e-6, "µs")
    return f"{time_taken / unit:.{4 if time_taken >= 0.1 else 3}g} {name}"


def report(work: str, own: float, peers: dict[str, float], size: int = 0) -> None:
    """Prints a row. A ratio above 1 means that xpufs is faster. Large sizes show as rates."""
    others = (f"{name} {show_time(t, size)}: **{t / own:.2f}x**" for name, t in peers.items() if t)
    print(f"| {work} | {show_time(own, size)} | {'; '.join(others)} |", flush=True)


class Bench:
    """One device of a running mount, with the program built and the peers started."""

    def __init__(self, device: Path, build: Path, scratch: Path, large: int, server: int) -> None:
        self.device, self.scratch, self.large, self.server = device, scratch, large, server
        self.info = dict(line.split(": ", 1) for line in (device / "info").read_text().splitlines())
        # A Level Zero device is measured against OpenCL on the same GPU.
        api = "cuda" if self.info["backend"] == "cuda" else "opencl"
        self.library = "CuPy" if api == "cuda" else "PyOpenCL"
        self.peer = open_peer(self.library, self.info["name"])
        self.xpu = build / "xpu"
        self.client = build / "tools/bench/client"
        self.native_command = [
            str(build / f"tools/bench/native-{api}"),
            *(self.info["name"], str(SOURCE), str(scratch / f"{device.name}.binary")),
        ]
        self.control = (device / "ctl").open("wb", buffering=0)
        (device / "programs/bench").mkdir()
        shutil.copyfile(SOURCE, device / "programs/bench/image")

    def ctl(self, *lines: str) -> None:
        self.control.write("".join(f"{line}\n" for line in lines).encode())

    def native(self, *works: tuple[str, int, int], rounds: int = ROUNDS) -> list[float]:
        """Has one run of the C program do each work, as timed() would."""
        lines = "".join(f"{name} {a} {b}\n" * (rounds + 1) for name, a, b in works)
        answer = subprocess.run(
            [*self.native_command, "serve"],
            input=lines,
            check=True,
            stdout=subprocess.PIPE,
            text=True,
        )
        times = np.array(answer.stdout.split(), float).reshape(len(works), rounds + 1)
        return [float(each) for each in np.median(times[:, 1:], axis=1)]

    def clear(self) -> None:
        for directory in ("buffers", "host"):
            for path in (self.device / directory).iterdir():
                path.unlink()
        for path in self.scratch.glob("*.data"):
            path.unlink()
        self.ctl("trim")
