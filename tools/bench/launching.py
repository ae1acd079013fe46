"""Whole scripts, launches and allocations."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import peers
from harness import (
    MIB,
    ROUNDS,
    Bench,
    expect,
    expect_file,
    median,
    random_words,
    report,
    run,
    show_size,
    timed,
)
from peers import GROUP, SOURCE

LAUNCH = f"global={GROUP} local={GROUP} counter 1"


def scripts(bench: Bench) -> None:
    source, target = bench.scratch / "in.data", bench.scratch / "out.data"
    for size in (MIB, 64 * MIB):
        words = random_words(size)
        words.tofile(source)
        xpu = [bench.xpu, "run", "--device", bench.device.name, SOURCE, "add", f"local={GROUP}"]
        xpu += [f"in:{source},out:{target}", 1]
        ways: dict[str, list[object]] = {
            "shell script": [
                Path(__file__).with_name("script.sh"),
                bench.device,
                SOURCE,
                source,
                target,
                size // 4,
            ],
            "`xpu run`": [*xpu, "--mount", bench.device.parent],
            "`xpu run` with no mount": [*xpu, "--mount", "private"],
        }
        others: dict[str, list[object]] = {
            bench.library: [
                sys.executable,
                peers.__file__,
                bench.library,
                bench.info["name"],
                source,
                target,
            ],
            "C": [*bench.native_command, "script", source, target],
        }
        times = {}
        for name, command in (ways | others).items():
            times[name] = timed(partial(run, *command), partial(target.unlink, missing_ok=True))
            expect_file(target, words + np.uint32(1))
        for way in ways:
            work = f"{way}: cached program, {show_size(size)} up, launch, read back"
            report(work, times[way], {name: times[name] for name in others})
    # Its worker would count towards the idle mount, and hold memory that later works need.
    (bench.device / "contexts/xpu-0").rmdir()


def counted(bench: Bench, launches: int, time_taken: float) -> float:
    """Checks that timed() made so many launches each round. Returns the time for one."""
    expect_file(
        bench.device / "buffers/counter", np.full(GROUP, launches * (ROUNDS + 1), np.uint32)
    )
    bench.ctl("fill counter u32:0")
    return time_taken / launches


def peer_launches(bench: Bench, count: int, each_run: int) -> float:
    memory, words = bench.peer.allocate(GROUP), np.zeros(GROUP, np.uint32)
    add_one = bench.peer.add_one

    def work() -> None:
        for _ in range(count // each_run):
            add_one(memory, 1, each_run)

    bench.peer.upload(memory, words)
    time_taken = timed(work)
    bench.peer.download(memory, words)
    expect((words == count * (ROUNDS + 1)).all(), bench.library)
    return time_taken / count


def launches(bench: Bench) -> None:
    kernel = bench.device / "programs/bench/kernels/add"
    bench.ctl(f"alloc counter {4 * GROUP}")

    def from_python(count: int, buffering: int) -> None:
        line = f"{LAUNCH}\n".encode()
        with kernel.open("wb", buffering=buffering) as file:
            for _ in range(count):
                file.write(line)

    def from_c(count: int, mode: str) -> float:
        return float(run(bench.client, kernel, LAUNCH, count, mode))

    for count, waits, shell in (
        (50000, False, 'yes "$1" | head -n "$2" >"$0"'),
        (3000, True, 'exec >"$0"; i=0; while [ $((i += 1)) -le "$2" ]; do echo "$1"; done'),
    ):
        each_run = 1 if waits else count
        others = {
            bench.library: peer_launches(bench, count, each_run),
            "C": bench.native(("launch", count, each_run))[0] / count,
        }
        work = (
            "one launch and wait, on an open file" if waits else "launches through a buffered file"
        )
        own = timed(partial(from_python, count, 0 if waits else -1))
        report(f"{work}: Python", counted(bench, count, own), others)
        own = median(partial(from_c, count, "each" if waits else "buffered"))
        report(f"{work}: C", counted(bench, count, own), others)
        own = timed(partial(run, "sh", "-c", shell, kernel, LAUNCH, count))
        report(f"{work}: shell", counted(bench, count, own), others)


def replays(bench: Bench) -> None:
    bench.ctl(f"alloc counter {4 * GROUP}")
    for length, count in ((1000, 20), (10, 1000)):
        (bench.device / "graphs/bench").write_text(f"run bench/add {LAUNCH}\n" * length)
        total = length * count
        graph, loop = bench.native(("graph", total, length), ("launch", total, length))
        others = {
            "CUDA graph in C": graph / total,
            "C loop": loop / total,
            f"{bench.library} loop": peer_launches(bench, total, length),
        }

        def work(count: int = count) -> None:
            for _ in range(count):
                bench.control.write(b"replay bench\n")

        own = counted(bench, total, timed(work))
        report(f"`replay` of {length:,} small launches and wait, for each", own, others)


def long_kernel(bench: Bench) -> None:
    groups, rounds = 8 * int(bench.info["compute_units"]), 1000
    bench.ctl(f"alloc churned {4 * GROUP * groups}")

    def work() -> None:
        bench.ctl(f"run bench/churn groups={groups} local={GROUP} churned {rounds}")

    while timed(work) < 0.1:
        rounds *= 2
    own, value = timed(work), 0
    for _ in range(rounds):
        value = ((value ^ value >> 15) * 2654435761 + 1) & 0xFFFFFFFF
    expect(np.fromfile(bench.device / "buffers/churned", np.uint32, 1)[0] == value, "churn")
    report("a long kernel", own, {"C": bench.native(("churn", groups, rounds))[0]})


def allocations(bench: Bench) -> None:
    for size in (4 * MIB, 4096):
        lines = f"alloc x {size}\nfree x\n".encode() * 20000
        own = timed(partial(bench.control.write, lines)) / 20000
        expect(not (bench.device / "buffers/x").exists(), "free")
        other = bench.native(("allocate", 100, size))[0] / 100
        report(f"`alloc` and `free` of {show_size(size)}, batched", own, {"C": other})


def many_buffers(bench: Bench) -> None:
    def each(count: int) -> float:
        lines = "".join(f"alloc b{i} 1K\nrun bench/add global=1 b{i} {i}\n" for i in range(count))
        creations, uses = (lines.splitlines()[start::2] for start in (0, 1))

        def work() -> None:
            bench.ctl(*creations, *uses)
            expect(len(list((bench.device / "buffers").iterdir())) == count, "listing")
            last = np.fromfile(bench.device / f"buffers/b{count - 1}", np.uint32, 1)
            expect(last[0] == count - 1, "many buffers")
            bench.ctl(*(f"free b{i}" for i in range(count)))

        return timed(work) / count

    report(
        "create, use, list and free 100,000 buffers, for each", each(100000), {"1,000": each(1000)}
    )
