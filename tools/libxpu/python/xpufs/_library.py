"""The functions of libxpu, and those of Python's capsules."""

import ctypes
import errno
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p, py_object
from pathlib import Path
from typing import Any

HOST, CUDA = 1, 2


class ArrayStruct(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("type", c_char_p),
        ("rank", c_uint),
        ("shape", POINTER(c_uint64)),
        ("size", c_uint64),
        ("name", c_char_p),
        ("memory", c_int),
        ("device", c_int),
    ]


_libxpu = ctypes.CDLL(str(Path(__file__).with_name("libxpu.so")), use_errno=True)


def _declare(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    return ctypes.CFUNCTYPE(result, *parameters, use_errno=True)((f"xpu_{name}", _libxpu))


_error = _declare("error", c_char_p)


def _checked(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """Raises OSError on failure. As in the module os, it tries again after a signal's handler."""
    function = _declare(name, result, *parameters)

    def call(*arguments: Any) -> Any:
        while (value := function(*arguments)) is None or value == -1:
            if (code := ctypes.get_errno()) != errno.EINTR:
                raise OSError(code, _error().decode(errors="replace"))
        return value

    return call


use_level_zero = _declare("use_level_zero", None, c_void_p)
attach = _checked("attach", c_void_p, c_char_p)
count = _declare("count", c_size_t, c_void_p)
array_at = _declare("array_at", POINTER(ArrayStruct), c_void_p, c_size_t)
detach = _declare("detach", None, c_void_p)
lend_file = _checked("lend_file", c_void_p, c_char_p, POINTER(ArrayStruct), c_int, c_uint64)
lend_dlpack = _checked("lend_dlpack", c_void_p, c_char_p, c_void_p)
take_back = _declare("take_back", None, c_void_p)
open_commands = _checked("open", c_void_p, c_char_p)
send = _checked("send", c_int, c_void_p, c_char_p)
close_commands = _declare("close", None, c_void_p)
_to_dlpack = _checked("to_dlpack", c_void_p, c_void_p, c_size_t, c_int)

_new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
# A capsule borrows its name, and may outlive this module.
_copy_for_good = ctypes.CFUNCTYPE(c_void_p, c_char_p)(("strdup", ctypes.CDLL(None)))
_NAMES = [c_char_p(_copy_for_good(name)) for name in (b"dltensor", b"dltensor_versioned")]


def make_capsule(attachment: int, index: int, versioned: bool) -> object:
    tensor = _to_dlpack(attachment, index, versioned)
    return _new_capsule(tensor, _NAMES[versioned], _libxpu.xpu_destroy_capsule)


def capsule_tensor(capsule: object) -> int:
    """The address of the DLTensor in a capsule that has no version."""
    return int(_capsule_pointer(capsule, b"dltensor"))
