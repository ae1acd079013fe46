"""What the tests of libxpu share. They run in a context's directory."""

import ctypes
import mmap
import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import xpufs

CUDA, LEVEL_ZERO = 2, 14


def ctl(*lines):
    Path("ctl").write_text("".join(f"{line}\n" for line in lines))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def figure(key):
    return int(Path("memory").read_text().split(f"\n{key}: ")[1].split()[0])


def holders():
    """The rows of the last table of `memory`."""
    tables = Path("memory").read_text().split("\n\n")
    return [row.split(maxsplit=3) for row in tables[2].splitlines()[1:]] if tables[2:] else []


def view(array):
    """An attached array as NumPy's, or as CuPy's."""
    if array.__dlpack_device__()[0] == LEVEL_ZERO:
        # The test driver's device memory is the host's.
        array._memory, array.address = 1, array.address or 1
    if array.__dlpack_device__()[0] != CUDA:
        return np.asarray(array)
    import cupy

    return cupy.asarray(array)


def values(array):
    return view(array).tolist()


def store(array, value):
    view(array)[...] = value
    values(array)  # waits for a GPU


def stored(path, dtype="i4"):
    return np.frombuffer(Path(path).read_bytes(), dtype).tolist()


def memory_file(size):
    fd = os.memfd_create("lent", os.MFD_ALLOW_SEALING)
    os.ftruncate(fd, size)
    return fd, np.frombuffer(mmap.mmap(fd, size), "i4")


@contextmanager
def refused(code, text=""):
    """The message is the exception's own, or else that in `error`."""
    try:
        yield
    except OSError as error:
        said = (
            f"{error}\n{Path('error').read_text() if error.strerror == os.strerror(code) else ''}"
        )
        assert error.errno == code and text in said, said
    else:
        raise AssertionError("it succeeded")


@contextmanager
def in_child(work):
    """A child does the work and keeps the result. It is killed at the end."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            _kept = work()
            os.write(writing, b".")
            signal.pause()
        except BaseException as error:
            print(repr(error), flush=True)
        os._exit(1)
    os.close(writing)
    try:
        assert os.read(reading, 1)
        yield child
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def make_level_zero_context():
    loader, driver, context = ctypes.CDLL("libze_loader.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    description = (ctypes.c_uint64 * 3)(0xD)  # ZE_STRUCTURE_TYPE_CONTEXT_DESC
    assert not loader.zeInit(0)
    assert not loader.zeDriverGet(ctypes.byref(ctypes.c_uint32(1)), ctypes.byref(driver))
    assert not loader.zeContextCreateEx(driver, description, 0, None, ctypes.byref(context))
    return context.value


if "XPUFS_ZE_GENERATION" in os.environ:
    xpufs.use_level_zero(make_level_zero_context())
