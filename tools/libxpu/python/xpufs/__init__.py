"""Shares memory with a mount of xpufs, with no copy. See libxpu(3). Failures raise OSError."""

import ctypes
import errno
import os
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar, Union

from . import _library

__all__ = [
    "Array",
    "Commands",
    "Loan",
    "attach",
    "attach_all",
    "lend",
    "lend_file",
    "use_level_zero",
]

_Path = Union[str, "os.PathLike[str]"]
_Self = TypeVar("_Self", bound="_Handle")

_NUMPY_TYPES = {"bool": "b1", "c64": "c8", "c128": "c16"}
_NUMPY_TYPES |= {f"{kind}{8 * size}": f"{kind}{size}" for kind in "iuf" for size in (1, 2, 4, 8)}


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...


class _Handle:
    """Owns something of libxpu's until it is closed or collected."""

    def __init__(self, pointer: int, release: Callable[[int], None]) -> None:
        self._pointer = pointer
        self._release = weakref.finalize(self, release, pointer)

    def close(self) -> None:
        self._release()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("this belongs to one process: pass the path instead")


class Array:
    """An attached buffer. It stays so until this object, and every array made of it, has gone."""

    def __init__(self, attachment: _Handle, index: int) -> None:
        array = _library.array_at(attachment._pointer, index).contents
        self._attachment, self._index = attachment, index
        self.name: str = os.fsdecode(array.name)
        self.type: str = array.type.decode()
        self.shape: tuple[int, ...] = tuple(array.shape[: array.rank])
        self.nbytes: int = array.size
        self.address: int = array.data or 0
        self._memory: int = array.memory
        self._device: int = array.device

    def __repr__(self) -> str:
        driver = "CUDA" if self._memory == _library.CUDA else "Level Zero"
        place = (
            "host memory" if self._memory == _library.HOST else f"{driver} device {self._device}"
        )
        return f"<xpufs.Array {self.name}, {self.type} {self.shape} in {place}>"

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._memory, self._device

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: "tuple[int, int] | None" = None,
        dl_device: "tuple[int, int] | None" = None,
        copy: "bool | None" = None,
    ) -> object:
        """This process has no work on the memory, so there is nothing for `stream` to follow."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("an attached buffer is handed over where it is: copy it afterwards")
        versioned = max_version is not None and max_version[0] >= 1
        return _library.make_capsule(self._attachment._pointer, self._index, versioned)

    def _interface(self, memory: int) -> dict[str, Any]:
        if memory != self._memory:
            raise AttributeError(f"{self!r} has another interface")
        if self.type not in _NUMPY_TYPES:
            raise AttributeError(f"only DLPack has the type {self.type}")
        typestr = ("<" if sys.byteorder == "little" else ">") + _NUMPY_TYPES[self.type]
        data = self.address, False
        return {"version": 3, "shape": self.shape, "typestr": typestr, "data": data}

    @property
    def __array_interface__(self) -> dict[str, Any]:
        return self._interface(_library.HOST)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self._interface(_library.CUDA)

    def __array__(self, *_: object, **__: object) -> Any:
        """NumPy comes here only if there is no interface, and would make an array of objects."""
        raise TypeError(f"NumPy cannot use {self!r}")


def use_level_zero(context: int) -> None:
    """Level Zero's memory is attached in this ze_context_handle_t from now on."""
    _library.use_level_zero(context)


def _attach(path: _Path) -> list[Array]:
    attachment = _Handle(_library.attach(os.fsencode(path)), _library.detach)
    # Other handlers of the exit may still use the memory.
    attachment._release.atexit = False
    return [Array(attachment, index) for index in range(_library.count(attachment._pointer))]


def attach(path: _Path) -> Array:
    """Maps the buffer at this path."""
    if Path(path).is_dir():
        raise IsADirectoryError(errno.EISDIR, "use attach_all() for a directory", os.fspath(path))
    return _attach(path)[0]


def attach_all(directory: _Path) -> dict[str, Array]:
    """Maps every buffer below the directory. All stay attached until the last has gone."""
    return {array.name: array for array in _attach(directory)}


class Loan(_Handle):
    """Closing it removes the buffer, and waits for the commands that use it."""

    def __init__(self, pointer: int, owner: object) -> None:
        kept = [owner]

        def take_back(loan: int) -> None:
            _library.take_back(loan)
            kept.clear()

        super().__init__(pointer, take_back)


def lend(array: SupportsDLPack, path: _Path) -> Loan:
    """Makes a contiguous CUDA array the buffer at this path. The loan keeps the array alive."""
    capsule = array.__dlpack__()
    return Loan(_library.lend_dlpack(os.fsencode(path), _library.capsule_tensor(capsule)), capsule)


def lend_file(fd: int, path: _Path, type: str, shape: Sequence[int], offset: int = 0) -> Loan:
    """The same for host memory, in a file of os.memfd_create() with os.MFD_ALLOW_SEALING."""
    if not all(0 <= number < 2**64 for number in (*shape, offset)):
        raise ValueError("sizes and offsets are from 0 to 2**64 - 1")
    sizes = (ctypes.c_uint64 * len(shape))(*shape)
    array = _library.ArrayStruct(None, type.encode(), len(shape), sizes)
    return Loan(_library.lend_file(os.fsencode(path), array, fd, offset), None)


class Commands(_Handle):
    """ctl, a queue or a kernel's file, reached through shared memory. Threads take turns."""

    def __init__(self, path: _Path) -> None:
        super().__init__(_library.open_commands(os.fsencode(path)), _library.close_commands)
        self._release.atexit = False
        self._lock = threading.Lock()

    def send(self, lines: str) -> None:
        """Does what writing these lines to the file does."""
        if "\0" in lines:
            raise ValueError("expected text, not NUL bytes")
        with self._lock:
            if not self._release.alive:
                raise ValueError("these commands are closed")
            _library.send(self._pointer, os.fsencode(lines))

    def close(self) -> None:
        with self._lock:
            super().close()
