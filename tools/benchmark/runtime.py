"""ONNX Runtime, on the file that `cvtrain export` writes."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from benchmark.workloads import Predictor


def predictor(model: Path, x: Any, is_complex: bool) -> Predictor:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(model, options)
    inputs = {"input": x[..., None].view(np.float32) if np.iscomplexobj(x) else x}

    def as_array(outputs: Any) -> Any:
        return outputs[0].view(np.complex64)[..., 0] if is_complex else outputs[0]

    return Predictor(lambda: session.run(None, inputs), as_array)
