"""Times inference in cvtrain, ONNX Runtime and PyTorch, in alternation, once they have all given the same output."""

import argparse
import dataclasses
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmark.compare import ask, cvtrain, start_peer, write_files
from benchmark.workloads import WORKLOADS

PEERS = {"runtime": "ONNX Runtime", "usual": "PyTorch, usual", "tuned": "PyTorch, tuned", "paired": "PyTorch, tuned"}
COLUMNS = ("cvtrain", *dict.fromkeys(PEERS.values()))
BATCHES = (1, 64)

# With 64 of their samples, a peer's tensors would take gigabytes.
LARGE = ("image", "volume", "coils")

# A peer's idle threads spin for a while, and would slow down whoever is timed next.
SETTLING_SECONDS = 0.3


def prepare(binary: str, name: str, batch: int, folder: Path) -> Path:
    """Returns a checkpoint, beside which are its export, a batch, and the output for that."""
    write_files(WORKLOADS[name], folder)
    cvtrain(binary, "fit", folder / "spec.yaml", "--out", folder / "run", "optimizer.lr=0", "trainer.max_steps=1")
    checkpoint = folder / "run/last.safetensors"

    write_files(dataclasses.replace(WORKLOADS[name], batch=batch), folder)
    cvtrain(binary, "predict", checkpoint, "--input", folder / "x.npy", "--output", folder / "output.npy")
    subprocess.run([binary, "export", checkpoint, folder / "model.onnx"], check=True, stdout=subprocess.DEVNULL)
    return checkpoint


def measure(binary: str, name: str, batch: int, rounds: int, folder: Path) -> dict[str, float]:
    checkpoint = prepare(binary, name, batch, folder)
    peers = {}
    for module in PEERS:
        if module == "runtime" or module in WORKLOADS[name].peers:
            peers[PEERS[module]] = peer = start_peer(module, name, str(folder), "predict")
            if (error := ask(peer, "")) > 1e-3:
                sys.exit(f"{name}: the output of {PEERS[module]} is off by {error:.2g} of cvtrain's largest value")

    timings: dict[str, list[float]] = {label: [] for label in ("cvtrain", *peers)}
    for _ in range(rounds):
        time.sleep(SETTLING_SECONDS)
        result = cvtrain(binary, "bench", checkpoint, "--predict", f"data.batch_size={batch}")
        timings["cvtrain"].append(result["runs"][0]["step_ms"])
        for label, peer in peers.items():
            timings[label].append(ask(peer, "\n")["step_ms"])
            time.sleep(SETTLING_SECONDS)

    for peer in peers.values():
        peer.communicate()
    return {label: statistics.median(times) for label, times in timings.items()}


def main() -> None:
    parser = argparse.ArgumentParser("tools/bench --predict", description=__doc__)
    parser.add_argument("binary", help=argparse.SUPPRESS)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    print("| ms a call | batch |", " | ".join(COLUMNS), "| over the fastest peer |")
    print("| --- " * (len(COLUMNS) + 3) + "|")
    for batch in BATCHES:
        gains = []
        for name in (name for name in args.only if batch == 1 or name not in LARGE):
            with tempfile.TemporaryDirectory() as folder:
                times = measure(args.binary, name, batch, args.rounds, Path(folder))
            gains.append(min(ms for label, ms in times.items() if label != "cvtrain") / times["cvtrain"])
            cells = " | ".join(f"{times[label]:.3g}" if label in times else "" for label in COLUMNS)
            print(f"| {name} | {batch} | {cells} | {gains[-1]:.2f} |", flush=True)
        if gains:
            print(f"| geometric mean | {batch} |{' |' * len(COLUMNS)} {statistics.geometric_mean(gains):.2f} |")


if __name__ == "__main__":
    main()
