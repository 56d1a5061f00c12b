"""Finds the program and the library that belong to this module."""

import functools
import os
from pathlib import Path

from cvtrain._error import Error

CHECKOUT_BUILD = Path(__file__).resolve().parents[2] / "build"


@functools.cache
def find(installed: str) -> Path:
    """A file by its path under the prefix, such as bin/cvtrain. In a checkout, it is the one of that name in build/."""
    built = CHECKOUT_BUILD / Path(installed).name
    if (CHECKOUT_BUILD / "CMakeCache.txt").exists() and built.exists():
        return built

    # Where the prefix is depends on how pip was run, and pip has recorded it.
    from importlib import metadata  # slow to import

    for distribution in metadata.distributions(name="cvtrain"):
        for file in distribution.files or []:
            path = Path(os.path.normpath(file.locate()))
            if path.match(installed) and path.exists():
                return path

    raise Error(f"cannot find {installed}; install cvtrain with pip, without --target, or run tools/build")
