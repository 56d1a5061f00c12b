"""Times a training step in cvtrain and in its peers, in alternation, once they have all given the same loss."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.chart import draw_chart
from benchmark.workloads import WORKLOADS, Workload

PEERS = {"usual": "PyTorch, usual", "tuned": "PyTorch, tuned", "paired": "PyTorch, tuned", "jitted": "JAX"}
COLUMNS = ("cvtrain", *dict.fromkeys(PEERS.values()))
Figures = dict[str, dict[str, float]]

# By default, glibc gives a step's tensors back to the kernel, and a peer can spend half its time on page faults.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(1 << 32), "MALLOC_MMAP_THRESHOLD_": str(1 << 30)}


def write_files(workload: Workload, folder: Path, batches: int = 16) -> None:
    """An epoch is the same batch over and over."""
    random = np.random.default_rng(0)
    x, y = random.standard_normal((2, workload.batch, *workload.shape, 2), np.float32).view(np.complex64)[..., 0]
    np.save(folder / "x.npy", x.real if workload.is_real else x)
    np.save(folder / "y.npy", random.integers(workload.classes, size=workload.batch) if workload.classes else y)
    sources = "xy" if workload.has_target else "x"
    loss = "cross_entropy" if workload.classes else "mse"
    spec = {
        "data": {"train": {k: [f"{k}.npy"] * batches for k in sources}, "batch_size": workload.batch, "shuffle": False},
        "model": {"layers": workload.layers},
        "loss": loss if workload.has_target else {"type": loss, "target": 0},
        "trainer": {"device": "cpu"},
    }
    (folder / "spec.yaml").write_text(json.dumps(spec))


def cvtrain(binary: str, *arguments: object) -> Any:
    return json.loads(subprocess.check_output([binary, *map(str, arguments), "--json", "--quiet"]))


def start_peer(*arguments: str) -> subprocess.Popen[str]:
    command = [sys.executable, "-B", "-W", "ignore", "-m", "benchmark.peer", *arguments]
    environment = os.environ | KEEP_MEMORY
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)


def ask(peer: subprocess.Popen[str], request: str) -> Any:
    assert peer.stdin and peer.stdout
    print(request, end="", file=peer.stdin, flush=True)
    return json.loads(peer.stdout.readline() or sys.exit("a peer has failed"))


def measure(binary: str, name: str, rounds: int, folder: Path) -> Figures:
    write_files(WORKLOADS[name], folder)
    spec = folder / "spec.yaml"
    start = cvtrain(binary, "fit", spec, "--out", folder / "run", "optimizer.lr=0", "trainer.max_steps=1")
    peers = {}
    for module in WORKLOADS[name].peers:
        label = PEERS[module]
        peers[label] = start_peer(module, name, str(folder))
        loss = ask(peers[label], "")
        if not math.isclose(loss, start["metrics"]["train_loss"], rel_tol=1e-4):
            sys.exit(f"{name}: {label} has the loss {loss}, and cvtrain {start['metrics']['train_loss']}")
    timings: dict[str, list[Any]] = {label: [] for label in ("cvtrain", *peers)}
    for _ in range(rounds):
        timings["cvtrain"].append(cvtrain(binary, "bench", spec, "--steps", 12)["runs"][0])
        for label, peer in peers.items():
            timings[label].append(ask(peer, "\n"))
    for peer in peers.values():
        peer.communicate()
    keys = ("step_ms", "peak_memory_mb")
    return {label: {key: statistics.median(t[key] for t in runs) for key in keys} for label, runs in timings.items()}


def cell_of(figures: dict[str, float] | None) -> str:
    return f"{figures['step_ms']:.1f}, {figures['peak_memory_mb']:.0f}" if figures else ""


def main() -> None:
    parser = argparse.ArgumentParser("tools/bench", description=__doc__)
    parser.add_argument("binary", help=argparse.SUPPRESS)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="also draw the result into this SVG file")
    parser.add_argument("--keep", type=Path, help="only write each workload's spec and data into this folder")
    args = parser.parse_args()
    if args.keep:
        for name in args.only:
            (args.keep / name).mkdir(parents=True, exist_ok=True)
            write_files(WORKLOADS[name], args.keep / name)
        return
    print("| ms a step, peak MB |", " | ".join(COLUMNS), "| over the fastest peer | of its memory |")
    print("| --- " * (len(COLUMNS) + 3) + "|")
    gains = {}
    for name in args.only:
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(args.binary, name, args.rounds, Path(folder))
        own = figures["cvtrain"]
        best = min((f for label, f in figures.items() if label != "cvtrain"), key=lambda f: f["step_ms"])
        gains[name] = best["step_ms"] / own["step_ms"]
        memory = own["peak_memory_mb"] / best["peak_memory_mb"]
        cells = " | ".join(cell_of(figures.get(label)) for label in COLUMNS)
        print(f"| {name} | {cells} | {gains[name]:.2f} | {memory:.0%} |", flush=True)

    mean = statistics.geometric_mean(gains.values())
    print(f"\ngeometric mean: {mean:.2f}, from {min(gains.values()):.2f} to {max(gains.values()):.2f}")
    if args.chart:
        args.chart.write_text(draw_chart(gains))


if __name__ == "__main__":
    main()
