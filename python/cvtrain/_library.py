"""The declarations of cvtrain.h."""

import ctypes
import functools

from cvtrain._error import Error
from cvtrain._files import find

MOST_AXES = 17


class Array(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("is_complex", ctypes.c_int),
        ("rank", ctypes.c_int),
        ("shape", ctypes.c_int64 * MOST_AXES),
    )


# The result's type, then the arguments'.
FUNCTIONS = {
    "cvtrain_load": (ctypes.c_void_p, (ctypes.c_char_p, ctypes.c_int)),
    "cvtrain_run": (ctypes.c_int, (ctypes.c_void_p, ctypes.POINTER(Array), ctypes.c_int, ctypes.POINTER(Array))),
    "cvtrain_error": (ctypes.c_char_p, ()),
    "cvtrain_free": (None, (ctypes.c_void_p,)),
    "cvtrain_input_name": (ctypes.c_char_p, (ctypes.c_void_p, ctypes.c_int)),
    "cvtrain_class_name": (ctypes.c_char_p, (ctypes.c_void_p, ctypes.c_int)),
}


@functools.cache
def library() -> ctypes.CDLL:
    """Other Python threads run while one of its functions does."""
    loaded = ctypes.CDLL(str(find("lib/cvtrain/libcvtrain.so")))
    for name, (result, arguments) in FUNCTIONS.items():
        function = getattr(loaded, name)
        function.restype = result
        function.argtypes = arguments
    return loaded


def last_error() -> Error:
    """Of this thread."""
    return Error(library().cvtrain_error().decode(errors="replace"))
