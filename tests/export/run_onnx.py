"""Checks each STEM.onnx of the current folder, and runs it in ONNX Runtime.

It feeds STEM.NAME.npy to each input NAME, and expects STEM.output.npy. With a file STEM.mixes, the samples depend on
each other, so one is not also run alone. With STEM.exact, each number must be right by its own size. It prints what
it found in each model as JSON.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def load(path):
    array = np.load(path)
    return np.stack([array.real, array.imag], -1) if np.iscomplexobj(array) else array


def count_operators(graph):
    counts = Counter()
    for node in graph.node:
        assert node.domain == "", f"{node.op_type} is no standard operator"
        counts[node.op_type] += 1
        for attribute in node.attribute:
            counts += count_operators(attribute.g)
    return counts


def compare(path, session):
    inputs = {port.name: load(path.with_suffix(f".{port.name}.npy")) for port in session.get_inputs()}
    want = load(path.with_suffix(".output.npy"))
    largest = np.abs(want[np.isfinite(want)]).max(initial=0)
    floor = 0 if path.with_suffix(".exact").exists() else 2e-5 * largest

    sizes = [len(want)] if path.with_suffix(".mixes").exists() else [len(want), 1]
    for rows in sizes:
        (got,) = session.run(["output"], {name: array[:rows] for name, array in inputs.items()})
        np.testing.assert_allclose(got, want[:rows], rtol=1e-4, atol=floor, strict=True)


def check(path):
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    compare(path, session)

    return {
        "inputs": {port.name: str(port.shape) for port in session.get_inputs()},
        "output": str(session.get_outputs()[0].shape),
        "metadata": session.get_modelmeta().custom_metadata_map,
        "operators": count_operators(model.graph),
    }


def main():
    found, failures = {}, []
    for path in sorted(Path().glob("*.onnx")):
        try:
            found[path.stem] = check(path)
        except Exception as error:
            failures.append(f"{path.stem}: {' '.join(str(error).split())[:400]}")

    print(json.dumps(found))
    if failures:
        sys.exit("\n".join(failures))


main()
