"""libxpu: commands through the ring, and memory that PyTorch and other contexts share."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from arrays import TENSORS, has_peer, write_tensors
from harness import MIB, Bench, expect, report, run, show_size
from launching import KERNEL, LAUNCH
from peers import GROUP


def alone(time_taken: float) -> Any:
    """The build beside this one may have no libxpu, and is left out."""
    return np.array([time_taken])


def has_torch(bench: Bench) -> bool:
    return bench.info["backend"] == "cuda" and has_peer(bench, "torch")


def load_module(bench: Bench) -> Any:
    sys.path.insert(0, str(bench.sides[0].server.build / "tools/libxpu/python"))
    return import_module("xpufs")


def ring(bench: Bench) -> None:
    count, side = 10000, bench.sides[0]
    side.ctl(f"alloc counter {4 * GROUP}")

    def each(client: Path, *more: str) -> float:
        words = client, side.device / KERNEL, LAUNCH, count, *more
        return bench.measured_peer(lambda: float(run(*words))) / count

    own = each(bench.client.with_name("ring"))
    got = np.fromfile(side.device / "buffers/counter", np.uint32)
    expect(set(got) == {count * (bench.rounds + 1)}, "the ring")
    others = {"a `write`": each(bench.client, "each")}
    if bench.has_peers:
        memory = bench.peer.allocate(GROUP)

        def launches() -> None:
            for _ in range(count):
                bench.peer.add_one(memory, 1, 1)

        others[bench.library] = bench.timed_peer(launches) / count
        others["C"] = bench.native(("launch", count, 1))[0] / count
    report("one launch and wait through the ring, from C", alone(own), others)


def weights(bench: Bench) -> None:
    if not has_torch(bench) or not has_peer(bench, "safetensors"):
        return
    import torch
    from safetensors.torch import load_file

    xpufs, side, path = load_module(bench), bench.sides[0], bench.scratch / "model.safetensors"
    named, tensors = write_tensors(path, bench.large), dict[str, Any]()

    def attach() -> None:
        for name, array in xpufs.attach_all(side.device / "buffers").items():
            tensors[name] = torch.from_dlpack(array)

    def load_and_attach() -> None:
        side.ctl(f"load buffers/ {path}")
        attach()

    def free() -> None:
        tensors.clear()
        bench.clear()

    def peer_load() -> None:
        tensors.update(load_file(path, device="cuda"))
        torch.cuda.synchronize()

    others = {"safetensors `load_file`": bench.timed_peer(peer_load, tensors.clear)}
    loading = bench.timed_peer(load_and_attach, free)
    tensors.clear()
    free_before = torch.cuda.mem_get_info()[0]
    resident = bench.timed_peer(attach, tensors.clear)
    expect(free_before - torch.cuda.mem_get_info()[0] < bench.large / 10, "one copy of the weights")
    for name, values in named.items():
        expect(torch.equal(tensors[name].ravel(), torch.from_numpy(values).cuda()), name)
    work = f"{show_size(bench.large)} of {TENSORS} tensors into PyTorch"
    report(f"{work}, resident", alone(resident), others)
    report(f"{work}, from a cached file", alone(loading), others)
    free()
    path.unlink()


def turns(bench: Bench) -> None:
    if not has_torch(bench):
        return
    import torch

    xpufs, side, size, repeats = load_module(bench), bench.sides[0], 256 * MIB, 10
    x = torch.zeros(size // 4, dtype=torch.int32, device="cuda")
    commands = xpufs.Commands(side.device / KERNEL)

    def lent() -> None:
        x.add_(1)
        torch.cuda.synchronize()
        commands.send(f"global={len(x)} x 1")
        x.add_(1)
        torch.cuda.synchronize()

    def through_the_host() -> None:
        host.copy_(x.add_(1))
        side.ctl("copy host/x x", f"run bench/add global={len(x)} x 1", "copy x host/x")
        x.copy_(host).add_(1)
        torch.cuda.synchronize()

    with xpufs.lend(x, side.device / "buffers/x"):
        own = bench.timed_peer(lent, repeats=repeats)
    side.ctl(f"alloc x {size}", f"alloc host/x i32:{len(x)}")
    host = torch.from_dlpack(xpufs.attach(side.device / "host/x"))
    torch.cuda.cudart().cudaHostRegister(host.data_ptr(), size, 0)
    others = {"through pinned `host/`": bench.timed_peer(through_the_host)}
    torch.cuda.cudart().cudaHostUnregister(host.data_ptr())
    expect(bool((x == 3 * (bench.rounds * (repeats + 1) + 2)).all()), "turns")
    report(f"a PyTorch step, a kernel, a step, on {show_size(size)}", alone(own), others)


def crossing(bench: Bench) -> None:
    size = bench.large
    bench.ctl(f"alloc x {size}", "fill x u32:7", f"fill x+{size - 4} u32:9")
    targets = {side: side.device / "contexts/other/buffers/y" for side in bench.sides}
    for target in targets.values():
        target.parent.parent.mkdir()

    def copy(side: Any) -> None:
        with (side.device / "buffers/x").open("rb") as source, targets[side].open("wb") as target:
            while os.copy_file_range(source.fileno(), target.fileno(), 1 << 62):
                pass
            os.fsync(target.fileno())

    own = bench.timed(copy)
    for target in targets.values():
        expect(list(np.fromfile(target, np.uint32, offset=size - 8)) == [7, 9], "cp")
        target.parent.parent.rmdir()
    others = {"C, in one process": bench.native(("across", size, 0))[0]} if bench.has_peers else {}
    report(f"`cp` of {show_size(size)} between contexts", own, others, size)
