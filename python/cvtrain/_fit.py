"""Runs `cvtrain fit`."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cvtrain._error import Error
from cvtrain._files import find

# JSON is YAML, but for these characters, which YAML refuses or takes for line breaks unless they are escaped.
UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")

SIGNALLED = 128  # the program exits with this plus the signal that has stopped it


def fit(
    spec: str | os.PathLike[str] | Mapping[str, Any],
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    resume_from: str | os.PathLike[str] | None = None,
    ranks: int | None = None,
    threads: int | None = None,
    device: str | None = None,
    quiet: bool = False,
    **overrides: object,
) -> dict[str, Any]:
    """Trains the model of a spec, and returns the run's summary: its `folder`, `status`, last `metrics` and so on.

    The named arguments are the options of `cvtrain fit`, and the others override keys of the spec: `seed=1`,
    `trainer={"max_epochs": 2}` or `**{"optimizer.lr": 1e-3}`. Progress goes to sys.stderr.

    A run that reaches `trainer.max_time` returns too, with the status `out_of_time`; `resume=True` goes on with it.
    """
    words = [override(key, value) for key, value in spread_sections(overrides)]

    options = {"out": out, "resume-from": resume_from, "ranks": ranks, "threads": threads, "device": device}
    for name, value in options.items():
        if value is not None:
            text = os.fspath(value) if isinstance(value, os.PathLike) else value
            words.append(f"--{name}={text}")
    if resume:
        words.append("--resume")
    if quiet:
        words.append("--quiet")

    if not isinstance(spec, Mapping):
        return run(as_operand(spec), words)

    # As overrides of a spec that has only its bases, its paths start at the current folder.
    own = {key: value for key, value in spec.items() if key != "extends"}
    bases = absolute_paths(spec.get("extends"))
    changes = leaves(own) if bases else own.items()
    with tempfile.TemporaryDirectory() as folder:
        bare_spec = Path(folder, "spec.yaml")
        bare_spec.write_text(f"extends: {as_yaml(bases)}\n", encoding="utf-8")
        return run(str(bare_spec), [override(key, value) for key, value in changes] + words)


def absolute_paths(paths: Any) -> list[str]:
    """Of a path, a list of them, or None."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    return [os.path.abspath(os.path.expanduser(path)) for path in paths or []]


def leaves(mapping: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Each value that is no dict, by its dotted key. As overrides, these merge the mapping into a spec."""
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def as_operand(path: str | os.PathLike[str]) -> str:
    """Spelt so that the program cannot take it for an option or an override."""
    return os.path.join(os.curdir, path)


def spread_sections(overrides: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """trainer={"max_epochs": 2} is trainer.max_epochs=2, so that the section keeps its other keys.

    A dict with a `type` is another thing altogether, which those keys may not suit, so it replaces the section.
    """
    for key, value in overrides.items():
        if isinstance(value, Mapping) and "." not in key and "type" not in value:
            yield from ((f"{key}.{inner_key}", inner_value) for inner_key, inner_value in value.items())
        else:
            yield key, value


def override(key: str, value: object) -> str:
    return f"{key}={as_yaml(value)}"


def as_yaml(value: object) -> str:
    as_json = json.dumps(value, ensure_ascii=False, allow_nan=False, default=as_plain)
    return UNSAFE_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", as_json)


def as_plain(value: object) -> object:
    """For the values that json does not know."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in "biufU":
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a spec cannot hold {value!r}")


def run(spec: str, words: list[str]) -> dict[str, Any]:
    command = [str(find("bin/cvtrain")), "fit", spec, *words, "--json"]

    # A file cannot fill up while the other stream is being read, as a pipe could.
    with tempfile.TemporaryFile() as printed:
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=printed, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as program:
            assert program.stderr
            try:
                last_line = relay(program.stderr)
            except BaseException:
                # On Ctrl-C, the program finishes its step and saves. A second SIGINT would cut that short.
                program.terminate()
                program.communicate()
                raise

        check_status(program.returncode, last_line)
        printed.seek(0)
        summary: dict[str, Any] = json.load(printed)
    return summary


def relay(lines: Iterable[str]) -> str:
    """Shows the lines where a notebook sees them too, and returns the last."""
    line = ""
    for line in lines:
        print(line, end="", file=sys.stderr, flush=True)
    return line.strip()


def check_status(status: int, last_line: str) -> None:
    if status < 0:
        raise Error(f"cvtrain was killed: {signal.strsignal(-status)}")
    if status > SIGNALLED:
        raise Error(f"the run was stopped ({signal.strsignal(status - SIGNALLED)}); resume=True goes on with it")
    if status != 0:
        raise Error(last_line)
