"""Moving data."""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import (
    GIB,
    KIB,
    MIB,
    Bench,
    expect,
    expect_file,
    random_words,
    report,
    rounds_for,
    show_size,
    timed,
)
from peers import Words


def files(bench: Bench) -> None:
    for size in (bench.large, 32 * MIB):
        load_and_save(bench, random_words(size))


def load_and_save(bench: Bench, words: Words) -> None:
    source, target = bench.scratch / "in.data", bench.scratch / "out.data"
    memory, size = bench.peer.allocate(words.size), words.nbytes
    remove = partial(target.unlink, missing_ok=True)
    with source.open("wb") as file:
        words.tofile(file)
        os.fsync(file.fileno())

    def peer_save() -> None:
        fetched = np.empty_like(words)
        bench.peer.download(memory, fetched)
        fetched.tofile(target)

    own = timed(lambda: bench.ctl(f"load x {source}"))
    other = timed(lambda: bench.peer.upload(memory, np.memmap(source, np.uint32, "r")))
    report(
        f"`load` of a cached {show_size(size)} file",
        own,
        {f"{bench.library} `memmap`": other},
        size,
    )
    own = timed(lambda: bench.ctl(f"save x {target}"), remove)
    expect_file(target, words)
    other = timed(peer_save, remove)
    expect_file(target, words)
    report(f"`save` of {show_size(size)}", own, {f"{bench.library} `tofile`": other}, size)


def mapped(bench: Bench) -> None:
    for size in (min(GIB, bench.large), MIB):
        words, memory = random_words(size), bench.peer.allocate(size // 4)
        bench.ctl(f"alloc host/x {size}", f"alloc x {size}")
        often = partial(timed, rounds=rounds_for(size))
        view = np.memmap(bench.device / "map/x", np.uint32, "r+")
        view[:] = words
        own_up = often(partial(bench.ctl, "copy host/x x"))
        view[:] = 0
        own_down = often(partial(bench.ctl, "copy x host/x"))
        expect(np.array_equal(view, words), "mapped memory")

        fetched = np.zeros_like(words)
        peer_up = often(partial(bench.peer.upload, memory, words))
        peer_down = often(partial(bench.peer.download, memory, fetched))
        expect(np.array_equal(fetched, words), bench.library)
        c_up, c_down = bench.native(("up", size, 0), ("down", size, 0), rounds=rounds_for(size))
        for way, own, c, peer in (
            ("to", own_up, c_up, peer_up),
            ("from", own_down, c_down, peer_down),
        ):
            work = f"{show_size(size)} of mapped memory {way} the device"
            report(work, own, {"pinned C": c, f"{bench.library} array": peer}, size)


def write_and_read(path: Path, words: Words) -> tuple[float, float]:
    fetched = np.zeros_like(words)
    often = partial(timed, rounds=rounds_for(words.nbytes))
    path.write_bytes(words.data)
    with path.open("r+b", buffering=0) as file:

        def write() -> None:
            os.pwrite(file.fileno(), words.data, 0)
            os.fsync(file.fileno())

        writing = often(write)
        reading = often(lambda: os.preadv(file.fileno(), [fetched.data], 0), write)
    expect(np.array_equal(fetched, words), str(path))
    return writing, reading


def plain(bench: Bench) -> None:
    for size in (min(GIB, bench.large), 4 * KIB):
        words = random_words(size)
        with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
            others = write_and_read(Path(file.name), words)
        owns = write_and_read(bench.device / "buffers/x", words)
        for call, own, other in zip(("`write` and `fsync`", "`read`"), owns, others, strict=True):
            report(f"plain {call} of {show_size(size)}", own, {"tmpfs": other}, size)


def copies(bench: Bench) -> None:
    source, target = bench.device / "buffers/x", bench.device / "buffers/y"

    def copy() -> None:
        """The calls that cp makes, and a wait."""
        with source.open("rb", buffering=0) as reading, target.open("wb", buffering=0) as writing:
            while os.copy_file_range(reading.fileno(), writing.fileno(), 1 << 62):
                pass
            os.fsync(writing.fileno())

    for size in (bench.large, 32 * MIB):
        bench.ctl(f"alloc x {size}", "fill x u32:7", f"fill x+{size - 4} u32:9")
        own = timed(copy)
        expect(list(np.fromfile(target, np.uint32, offset=size - 8)) == [7, 9], "cp")
        other = bench.native(("across", size, 0))[0]
        report(f"`cp` of {show_size(size)} inside `buffers/`", own, {"C": other}, size)


def text(bench: Bench) -> None:
    for count in (2000000, 1000):
        text_of(bench, count)


def text_of(bench: Bench, count: int) -> None:
    numbers = np.random.default_rng(count).normal(size=count).astype(np.float32)
    path, view = bench.scratch / "text.data", bench.device / "buffers/x@f32"
    often = partial(timed, rounds=rounds_for(numbers.nbytes))

    # Nine digits are the fewest with which every float reads back.
    other_out = often(lambda: np.savetxt(path, numbers, "%.9g"))
    other_in = often(lambda: np.loadtxt(path, np.float32))
    own_in = often(lambda: view.write_bytes(path.read_bytes()))
    expect_file(view.with_name("x"), numbers.view(np.uint32))
    own_out = often(lambda: path.write_bytes(view.read_bytes()))
    expect(np.array_equal(np.loadtxt(path, np.float32), numbers), "text")
    report(f"{count:,} floats from text", own_in, {"NumPy `loadtxt`": other_in})
    report(f"{count:,} floats to text", own_out, {"NumPy `savetxt`": other_out})
