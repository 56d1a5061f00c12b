"""Runs a checkpoint on NumPy arrays, in this process."""

from __future__ import annotations

import ctypes
import operator
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cvtrain._error import Error
from cvtrain._library import MOST_AXES, Array, last_error, library


def load(path: str | os.PathLike[str], threads: int = 0) -> Model:
    """Loads a checkpoint, to run on the CPU. With 0 threads, it takes one for each core."""
    return Model(path, threads)


class Model:
    """A checkpoint that can be called. Threads that call one model take turns."""

    inputs: tuple[str, ...]
    """The names of the arrays that a call takes, in order."""

    classes: tuple[str, ...]
    """The names of the classes, in the order of the outputs, if they have names."""

    def __init__(self, path: str | os.PathLike[str], threads: int = 0) -> None:
        encoded_path = os.fsencode(path)
        if b"\0" in encoded_path:
            raise ValueError("a path cannot hold a NUL")

        self._handle = ctypes.c_void_p(library().cvtrain_load(encoded_path, threads))
        if not self._handle:
            raise last_error()

        self._process = os.getpid()
        self._lock = threading.Lock()
        self._free = weakref.finalize(self, free, self._handle, self._process)
        # Not at exit, when a daemon thread may still be in a call. The type stubs miss that this is a property.
        self._free.atexit = False  # type: ignore[misc]

        self.inputs = read_names(library().cvtrain_input_name, self._handle)
        self.classes = read_names(library().cvtrain_class_name, self._handle)

        self._given = (Array * max(1, len(self.inputs)))()
        self._output = Array()

    def __call__(self, /, *arrays: ArrayLike, **named: ArrayLike) -> NDArray[Any]:
        """The outputs for a batch, as a new array of float32 or complex64. Axis 0 counts the samples.

        A model that reads no input, such as a generator, takes the number of samples.
        """
        if self.inputs:
            batches = [as_batch(array) for array in in_order(self.inputs, arrays, named)]
        else:
            batches = [empty_batch(*in_order(("samples",), arrays, named))]

        # A fork has neither the library's threads, nor the thread that may hold the lock.
        if os.getpid() != self._process:
            raise Error("a model cannot be used after a fork; load it in the process that calls it")

        with self._lock:
            if not self._handle:
                raise Error("the model is closed")

            for index, batch in enumerate(batches):
                describe(batch, self._given[index])
            if library().cvtrain_run(self._handle, self._given, len(batches), self._output) != 0:
                raise last_error()
            return copy_of(self._output)

    def close(self) -> None:
        """Frees the model's memory and threads, without waiting for the garbage collector."""
        with self._lock:
            self._free()

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def free(handle: ctypes.c_void_p, process: int) -> None:
    if os.getpid() == process:  # a fork would wait for threads that it does not have
        library().cvtrain_free(handle)
    handle.value = None


def read_names(name_at: Callable[[ctypes.c_void_p, int], bytes | None], handle: ctypes.c_void_p) -> tuple[str, ...]:
    names: list[str] = []
    while (name := name_at(handle, len(names))) is not None:
        names.append(name.decode(errors="replace"))
    return tuple(names)


def in_order(names: tuple[str, ...], positional: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
    if len(positional) == len(names) and not named:
        return positional

    remaining = names[len(positional) :]
    if len(positional) > len(names) or named.keys() != set(remaining):
        given = ", ".join([f"{len(positional)} by position", *named])
        raise TypeError(f"the model takes {', '.join(names)}, but was given {given}")
    return (*positional, *(named[name] for name in remaining))


def as_batch(given: ArrayLike) -> NDArray[Any]:
    """As dense float32 or complex64, and not copied if it is so already."""
    array = np.asarray(given)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"a model takes numbers, not {array.dtype}")
    if not 1 <= array.ndim <= MOST_AXES:
        raise Error(f"an array must have 1 to {MOST_AXES} axes, with the samples along axis 0, not {array.ndim}")

    dtype = np.complex64 if array.dtype.kind == "c" else np.float32
    batch = np.ascontiguousarray(array, dtype)
    return batch if batch.flags.aligned else batch.copy()


def empty_batch(samples: int) -> NDArray[Any]:
    return np.empty((operator.index(samples), 0), np.float32)


def describe(batch: NDArray[Any], array: Array) -> None:
    array.data = batch.ctypes.data
    array.is_complex = batch.dtype.kind == "c"
    array.rank = batch.ndim
    array.shape[: batch.ndim] = batch.shape


def copy_of(array: Array) -> NDArray[Any]:
    dtype = np.complex64 if array.is_complex else np.float32
    copy = np.empty(array.shape[: array.rank], dtype)
    ctypes.memmove(copy.ctypes.data, array.data, copy.nbytes)
    return copy
