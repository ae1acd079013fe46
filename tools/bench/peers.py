"""The Python libraries that xpufs is compared with, each in its best ordinary form.

As a script, `peers.py LIBRARY DEVICE IN OUT [KERNELS]` runs `add` on the u32 of a file, or inverts
a PNG.
"""

import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

GROUP = 256
SOURCE = Path(__file__).with_name("kernels.cl")

Words = NDArray[np.uint32]


class Peer(Protocol):
    """Every method waits for the device."""

    def finish(self) -> None: ...

    def functions(self) -> Any:
        """Those of NumPy that it has, with `asarray`."""

    def allocate(self, count: int) -> Any: ...

    def pinned(self, count: int) -> Words: ...

    def upload(self, to: Any, words: Words) -> None: ...

    def download(self, source: Any, words: Words) -> None: ...

    def add_one(self, memory: Any, groups: int, launches: int) -> None: ...

    def invert(self, array: Any) -> None: ...

    def send(self, array: NDArray[Any]) -> Any: ...

    def fetch(self, array: Any) -> NDArray[Any]: ...

    def load_as_floats(self, path: Path) -> Any: ...

    def load_tensors(self, path: Path) -> dict[str, Any]: ...


class CuPy:
    def __init__(self, _device: str, source: Path) -> None:
        import cupy

        self.cupy = cupy
        self.kernel = cupy.RawKernel(source.read_text(), "add")
        self.finish = cupy.cuda.get_current_stream().synchronize
        self.one = np.uint32(1)

    def functions(self) -> Any:
        return self.cupy

    def allocate(self, count: int) -> Any:
        return self.cupy.empty(count, np.uint32)

    def pinned(self, count: int) -> Words:
        return np.frombuffer(self.cupy.cuda.alloc_pinned_memory(4 * count), np.uint32, count)

    def upload(self, to: Any, words: Words) -> None:
        to.set(words)
        self.finish()

    def download(self, source: Any, words: Words) -> None:
        source.get(out=words)

    def add_one(self, memory: Any, groups: int, launches: int) -> None:
        kernel, grid, block, arguments = self.kernel, (groups,), (GROUP,), (memory, self.one)
        for _ in range(launches):
            kernel(grid, block, arguments)
        self.finish()

    def invert(self, array: Any) -> None:
        self.cupy.RawKernel(SOURCE.read_text(), "invert")(
            (array.size // GROUP,), (GROUP,), (array,)
        )
        self.finish()

    def send(self, array: NDArray[Any]) -> Any:
        sent = self.cupy.asarray(array)
        self.finish()
        return sent

    def fetch(self, array: Any) -> NDArray[Any]:
        return np.asarray(self.cupy.asarray(array).get())

    def load_as_floats(self, path: Path) -> Any:
        floats = self.cupy.load(str(path)).astype(np.float32)
        self.finish()
        return floats

    def load_tensors(self, path: Path) -> dict[str, Any]:
        import safetensors.torch
        import torch

        tensors: dict[str, Any] = safetensors.torch.load_file(path, device="cuda")
        torch.cuda.synchronize()
        return tensors


class PyOpenCL:
    def __init__(self, device: str, source: Path) -> None:
        import pyopencl

        self.cl = pyopencl
        devices = (each for platform in pyopencl.get_platforms() for each in platform.get_devices())
        self.context = pyopencl.Context([next(each for each in devices if device in each.name)])
        self.queue = pyopencl.CommandQueue(self.context)
        self.program = pyopencl.Program(self.context, source.read_text()).build()
        self.kernel = self.program.add
        self.kernel.set_scalar_arg_dtypes([None, np.uint32])
        self.finish = self.queue.finish

    def functions(self) -> Any:
        from pyopencl import array, clmath, tools

        pool = tools.MemoryPool(tools.ImmediateAllocator(self.queue))
        return SimpleNamespace(
            asarray=lambda values: array.to_device(self.queue, values, pool),
            sqrt=clmath.sqrt,
            sum=array.sum,
            cumsum=array.cumsum,
        )

    def allocate(self, count: int) -> Any:
        return self.cl.Buffer(self.context, self.cl.mem_flags.READ_WRITE, 4 * count)

    def pinned(self, count: int) -> Words:
        buffer = self.cl.Buffer(self.context, self.cl.mem_flags.ALLOC_HOST_PTR, 4 * count)
        both = self.cl.map_flags.READ | self.cl.map_flags.WRITE
        words: Words = self.cl.enqueue_map_buffer(self.queue, buffer, both, 0, count, np.uint32)[0]
        return words

    def upload(self, to: Any, words: Words) -> None:
        self.cl.enqueue_copy(self.queue, to, words)

    def download(self, source: Any, words: Words) -> None:
        self.cl.enqueue_copy(self.queue, words, source)

    def add_one(self, memory: Any, groups: int, launches: int) -> None:
        kernel, queue, items, group = self.kernel, self.queue, (groups * GROUP,), (GROUP,)
        for _ in range(launches):
            kernel(queue, items, group, memory, 1)
        queue.finish()

    def invert(self, array: Any) -> None:
        self.program.invert(self.queue, (array.size,), None, array.data).wait()

    def send(self, array: NDArray[Any]) -> Any:
        import pyopencl.array

        return pyopencl.array.to_device(self.queue, array)

    def fetch(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())

    def load_as_floats(self, path: Path) -> Any:
        floats = self.send(np.load(path)).astype(np.float32)
        self.queue.finish()
        return floats

    def load_tensors(self, path: Path) -> dict[str, Any]:
        import safetensors.numpy

        return {name: self.send(each) for name, each in safetensors.numpy.load_file(path).items()}


def open_peer(library: str, device: str, source: Path = SOURCE) -> Peer:
    if library == "CuPy":
        return CuPy(device, source)
    return PyOpenCL(device, source)


def run_script(library: str, device: str, source: str, target: str, kernels: str = "") -> None:
    peer = open_peer(library, device, Path(kernels or SOURCE))
    words = np.fromfile(source, np.uint32)
    memory = peer.allocate(words.size)
    peer.upload(memory, words)
    peer.add_one(memory, words.size // GROUP, 1)
    peer.download(memory, words)
    words.tofile(target)


def invert_picture(library: str, device: str, source: str, target: str) -> None:
    from PIL import Image

    peer = open_peer(library, device)
    pixels = peer.send(np.asarray(Image.open(source)))
    peer.invert(pixels)
    Image.fromarray(peer.fetch(pixels)).save(target)


if __name__ == "__main__":
    if sys.argv[3].endswith(".png"):
        invert_picture(*sys.argv[1:])
    else:
        run_script(*sys.argv[1:])
