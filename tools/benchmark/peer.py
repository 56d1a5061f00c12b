"""One peer on one workload, in a process of its own: peer.py MODULE WORKLOAD FOLDER [predict].

It prints its first loss, or how far its prediction is from cvtrain's, and then a timing for each line that it reads.
"""

import importlib
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from benchmark.workloads import WORKLOADS, Predictor


def load_tensors(name: str, folder: Path) -> dict[str, Any]:
    layers = {layer["name"] for layer in WORKLOADS[name].layers}
    return {k: v for k, v in load_file(folder / "run/last.safetensors").items() if k.split(".")[0] in layers}


def load_run(name: str, folder: Path) -> tuple[dict[str, Any], Any, Any]:
    """The weights that cvtrain started from, and the batch."""
    weights = {k: v for k, v in load_tensors(name, folder).items() if "weight" in k or "bias" in k}
    return weights, np.load(folder / "x.npy"), np.load(folder / "y.npy")


def start_training(module: Any, name: str, folder: Path) -> Callable[[], Any]:
    step: Callable[[], float] = module.build(WORKLOADS[name], *load_run(name, folder))
    print(step(), flush=True)
    return step


def start_predicting(module: Any, name: str, folder: Path) -> Callable[[], Any]:
    x, wanted = np.load(folder / "x.npy"), np.load(folder / "output.npy")
    predictor: Predictor
    if module.__name__ == "benchmark.runtime":
        predictor = module.predictor(folder / "model.onnx", x, np.iscomplexobj(wanted))
    else:
        predictor = module.predictor(WORKLOADS[name], load_tensors(name, folder), x)

    print(np.abs(predictor.as_array(predictor.run()) - wanted).max() / np.abs(wanted).max(), flush=True)
    return predictor.run


def main() -> None:
    module, name, folder = importlib.import_module(f"benchmark.{sys.argv[1]}"), sys.argv[2], Path(sys.argv[3])
    start = start_predicting if sys.argv[4:] == ["predict"] else start_training
    step = start(module, name, folder)

    for _ in sys.stdin:
        times: list[float] = []
        deadline = time.perf_counter() + 1
        while len(times) < 3 or time.perf_counter() < deadline:
            before = time.perf_counter()
            step()
            times.append(time.perf_counter() - before)
        kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
        print(
            json.dumps({"step_ms": 1e3 * statistics.median(times), "peak_memory_mb": kilobytes * 1024e-6}), flush=True
        )


if __name__ == "__main__":
    main()
