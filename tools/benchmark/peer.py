"""One peer on one workload, in a process of its own. It prints its first loss, then a timing for each line read."""

import importlib
import json
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from benchmark.workloads import WORKLOADS


def load_run(name: str, folder: Path) -> tuple[dict[str, Any], Any, Any]:
    """The weights that cvtrain started from, and the batch."""
    layers = {layer["name"] for layer in WORKLOADS[name].layers}
    saved = load_file(folder / "run/last.safetensors")
    weights = {k: v for k, v in saved.items() if k.split(".")[0] in layers and ("weight" in k or "bias" in k)}
    return weights, np.load(folder / "x.npy"), np.load(folder / "y.npy")


def main() -> None:
    peer, name, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
    step = importlib.import_module(f"benchmark.{peer}").build(WORKLOADS[name], *load_run(name, folder))
    print(step(), flush=True)
    for _ in sys.stdin:
        times: list[float] = []
        while len(times) < 3 or sum(times) < 1:
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
        kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
        print(
            json.dumps({"step_ms": 1e3 * statistics.median(times), "peak_memory_mb": kilobytes * 1024e-6}), flush=True
        )


if __name__ == "__main__":
    main()
