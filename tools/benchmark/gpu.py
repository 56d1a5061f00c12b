"""Times one workload on a GPU: each setting of trainer.kernels, and PyTorch eager, as a CUDA graph, and compiled.

First, the portable kernels must give the CPU's weights, and PyTorch must give the same loss.
"""

import argparse
import importlib
import math
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmark.compare import cvtrain, write_files
from benchmark.peer import load_run
from benchmark.workloads import WORKLOADS

KERNELS = ("auto", "portable", "libraries")
WARM_UP_STEPS = 3
Step = Callable[[], Any]


def report(label: str, milliseconds: float) -> None:
    print(f"{label:44} {milliseconds:9.3f} ms a step", flush=True)


def check_bytes(run: Callable[..., Any], spec: Path, device: str) -> None:
    fit = partial(run, "fit", spec, "--ranks", 1, "trainer.max_steps=3", "trainer.kernels=portable")
    on_cpu = fit("--out", spec.parent / "cpu")["digest"]
    on_device = fit("--out", spec.parent / "device", "--device", device)["digest"]
    if on_device != on_cpu:
        sys.exit(f"after 3 steps the portable kernels have the digest {on_device}, and the CPU {on_cpu}")
    print("after 3 steps the portable kernels have the CPU's weights", flush=True)


def captured(torch: Any, step: Step) -> Step:
    """PyTorch wants the steps before a capture to be on a stream of their own."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(WARM_UP_STEPS):
            step()
    torch.cuda.current_stream().wait_stream(side)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()

    def replay() -> Any:
        graph.replay()
        return loss

    return replay


def training_step(torch: Any, name: str, folder: Path, device: str, compiles: bool) -> Step:
    """Of the workload's tuned form if it has one, on a batch that is already on the device. It does not wait."""
    peer = next(each for each in ("tuned", "paired", "usual") if each in WORKLOADS[name].peers)
    with torch.device(device):
        parameters, loss = importlib.import_module(f"benchmark.{peer}").model(WORKLOADS[name], *load_run(name, folder))

    is_real = not any(parameter.is_complex() for parameter in parameters)
    optimizer = torch.optim.Adam(parameters, fused=is_real, capturable=device == "cuda")
    loss = torch.compile(loss) if compiles else loss

    def step() -> Any:
        optimizer.zero_grad()
        value = loss()
        value.backward()
        optimizer.step()
        return value.detach()

    return step


def milliseconds_of(step: Step, steps: int) -> float:
    """Reading a loss waits for the device."""
    for _ in range(WARM_UP_STEPS):
        float(step())

    start = time.perf_counter()
    for _ in range(steps - 1):
        step()
    float(step())
    return 1e3 * (time.perf_counter() - start) / steps


def time_pytorch(name: str, folder: Path, device: str, steps: int, first_loss: float) -> None:
    torch = importlib.import_module("torch")
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True

    for label, compiles in (("eager", False), ("compiled", True)):
        step = training_step(torch, name, folder, device, compiles)
        loss = float(step())
        if not math.isclose(loss, first_loss, rel_tol=1e-4):
            sys.exit(f"PyTorch, {label}, has the loss {loss}, and cvtrain {first_loss}")
        report(f"PyTorch, {label}", milliseconds_of(step, steps))

        if device == "cuda":
            graph = captured(torch, training_step(torch, name, folder, device, compiles))
            report(f"PyTorch, {label}, as a CUDA graph", milliseconds_of(graph, steps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="cpu rehearses the script")
    args = parser.parse_args()
    run = partial(cvtrain, args.binary)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        spec = folder / "spec.yaml"
        write_files(WORKLOADS[args.workload], folder, batches=WARM_UP_STEPS + args.steps + 1)
        check_bytes(run, spec, args.device)

        for kernels in KERNELS:
            options = ("--device", args.device, "--ranks", 1, "--steps", args.steps, f"trainer.kernels={kernels}")
            report(f"cvtrain, {kernels}", run("bench", spec, *options)["runs"][0]["step_ms"])

        start = run("fit", spec, "--out", folder / "run", "optimizer.lr=0", "trainer.max_steps=1")
        time_pytorch(args.workload, folder, args.device, args.steps, start["metrics"]["train_loss"])


if __name__ == "__main__":
    main()
