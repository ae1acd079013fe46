"""Moving data."""

import os
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from harness import (
    GIB,
    KIB,
    MIB,
    Bench,
    Side,
    Times,
    expect,
    expect_file,
    medians,
    random_words,
    repeats_for,
    report,
    seconds,
    show_size,
)
from peers import Words

# The peers' times for two rows of the table.
TwoRows = tuple[dict[str, float], dict[str, float]]


def files(bench: Bench) -> None:
    for size in (bench.large, 32 * MIB):
        load_and_save(bench, random_words(size))


def load_and_save(bench: Bench, words: Words) -> None:
    source, size = bench.scratch / "in.data", words.nbytes
    with source.open("wb") as file:
        words.tofile(file)
        os.fsync(file.fileno())

    loading = bench.timed(lambda side: side.ctl(f"load x {source}"))
    saving = bench.timed(lambda side: side.ctl(f"save x {side.target}"), Side.remove_target)
    for side in bench.sides:
        expect_file(side.target, words)
    loaders, savers = peer_load_and_save(bench, source, words) if bench.has_peers else ({}, {})
    report(f"`load` of a cached {show_size(size)} file", loading, loaders, size)
    report(f"`save` of {show_size(size)}", saving, savers, size)


def peer_load_and_save(bench: Bench, source: Path, words: Words) -> TwoRows:
    memory, first = bench.peer.allocate(words.size), bench.sides[0]

    def save() -> None:
        fetched = np.empty_like(words)
        bench.peer.download(memory, fetched)
        fetched.tofile(first.target)

    loading = bench.timed_peer(lambda: bench.peer.upload(memory, np.memmap(source, np.uint32, "r")))
    saving = bench.timed_peer(save, first.remove_target)
    expect_file(first.target, words)
    return {f"{bench.library} `memmap`": loading}, {f"{bench.library} `tofile`": saving}


def mapped(bench: Bench) -> None:
    for size in (min(GIB, bench.large), MIB):
        words, repeats = random_words(size), repeats_for(size)
        bench.ctl(f"alloc host/x {size}", f"alloc x {size}")
        views = [np.memmap(side.device / "map/x", np.uint32, "r+") for side in bench.sides]
        for view in views:
            view[:] = words
        up = bench.timed(lambda side: side.ctl("copy host/x x"), repeats=repeats)
        for view in views:
            view[:] = 0
        down = bench.timed(lambda side: side.ctl("copy x host/x"), repeats=repeats)
        expect(all(np.array_equal(view, words) for view in views), "mapped memory")

        others_up, others_down = peer_transfers(bench, words) if bench.has_peers else ({}, {})
        report(f"{show_size(size)} of mapped memory to the device", up, others_up, size)
        report(f"{show_size(size)} of mapped memory from the device", down, others_down, size)


def peer_transfers(bench: Bench, words: Words) -> TwoRows:
    memory, fetched = bench.peer.allocate(words.size), np.zeros_like(words)
    size, repeats = words.nbytes, repeats_for(words.nbytes)
    up = bench.timed_peer(partial(bench.peer.upload, memory, words), repeats=repeats)
    down = bench.timed_peer(partial(bench.peer.download, memory, fetched), repeats=repeats)
    expect(np.array_equal(fetched, words), bench.library)
    c_up, c_down = bench.native(("up", size, 0), ("down", size, 0), repeats=repeats)
    array = f"{bench.library} array"
    return {"pinned C": c_up, array: up}, {"pinned C": c_down, array: down}


def write_and_read(bench: Bench, paths: list[Path], words: Words) -> tuple[Times, Times]:
    """Returns the times of each path for writing, and for reading."""

    def write(file: int) -> None:
        os.pwrite(file, words.data, 0)
        os.fsync(file)

    with ExitStack() as stack:
        writes, reads, results = [], [], [np.zeros_like(words) for _ in paths]
        for path, fetched in zip(paths, results, strict=True):
            path.write_bytes(words.data)
            file = stack.enter_context(path.open("r+b", buffering=0)).fileno()
            writes.append(partial(seconds, partial(write, file), lambda: None))
            read = partial(os.preadv, file, [fetched.data], 0)
            reads.append(partial(seconds, read, partial(write, file)))
        writing = medians(writes, bench.rounds, repeats_for(words.nbytes))
        reading = medians(reads, bench.rounds, repeats_for(words.nbytes))
    expect(all(np.array_equal(fetched, words) for fetched in results), "plain reads")
    return writing, reading


def plain(bench: Bench) -> None:
    for size in (min(GIB, bench.large), 4 * KIB):
        words = random_words(size)
        writers, readers = {}, {}
        if bench.has_peers:
            with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
                writing, reading = write_and_read(bench, [Path(file.name)], words)
            writers, readers = {"tmpfs": writing[0]}, {"tmpfs": reading[0]}
        paths = [side.device / "buffers/x" for side in bench.sides]
        writing, reading = write_and_read(bench, paths, words)
        report(f"plain `write` and `fsync` of {show_size(size)}", writing, writers, size)
        report(f"plain `read` of {show_size(size)}", reading, readers, size)


def copies(bench: Bench) -> None:
    def copy(side: Side) -> None:
        """The calls that cp makes, and a wait."""
        source, target = paths[side]
        with source.open("rb", buffering=0) as reading, target.open("wb", buffering=0) as writing:
            while os.copy_file_range(reading.fileno(), writing.fileno(), 1 << 62):
                pass
            os.fsync(writing.fileno())

    paths = {side: (side.device / "buffers/x", side.device / "buffers/y") for side in bench.sides}
    for size in (bench.large, 32 * MIB):
        bench.ctl(f"alloc x {size}", "fill x u32:7", f"fill x+{size - 4} u32:9")
        own = bench.timed(copy)
        for _, target in paths.values():
            expect(list(np.fromfile(target, np.uint32, offset=size - 8)) == [7, 9], "cp")
        others = {"C": bench.native(("across", size, 0))[0]} if bench.has_peers else {}
        report(f"`cp` of {show_size(size)} inside `buffers/`", own, others, size)


def text(bench: Bench) -> None:
    for count in (2000000, 1000):
        text_of(bench, count)


def text_of(bench: Bench, count: int) -> None:
    numbers = np.random.default_rng(count).normal(size=count).astype(np.float32)
    path, repeats = bench.scratch / "text.data", repeats_for(numbers.nbytes)
    views = {side: side.device / "buffers/x@f32" for side in bench.sides}

    # Nine digits are the fewest with which every float reads back.
    save = partial(np.savetxt, path, numbers, "%.9g")
    readers, writers = {}, {}
    if bench.has_peers:
        load = partial(np.loadtxt, path, np.float32)
        writers["NumPy `savetxt`"] = bench.timed_peer(save, repeats=repeats)
        readers["NumPy `loadtxt`"] = bench.timed_peer(load, repeats=repeats)
    else:
        save()
    reading = bench.timed(lambda side: views[side].write_bytes(path.read_bytes()), repeats=repeats)
    writing = bench.timed(
        lambda side: side.target.write_bytes(views[side].read_bytes()), repeats=repeats
    )
    for side in bench.sides:
        expect_file(side.device / "buffers/x", numbers.view(np.uint32))
        expect(np.array_equal(np.loadtxt(side.target, np.float32), numbers), "text")
    report(f"{count:,} floats from text", reading, readers)
    report(f"{count:,} floats to text", writing, writers)
