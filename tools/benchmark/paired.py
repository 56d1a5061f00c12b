"""PyTorch on real channels-last tensors, for complex models of convolutions and relu alone.

Each complex channel is two neighbouring real ones, so groups stay whole, and a weight a + ib is the block [a -b; b a].
"""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

from benchmark.usual import Model, convolution_options, trainer
from benchmark.workloads import Layer, Predictor, Workload


def real_blocks(weight: Any, is_transposed: bool) -> Any:
    a, b = weight.unbind(-1)
    if is_transposed:
        b = -b
    rows = [torch.stack([a, -b], 2).flatten(1, 2), torch.stack([b, a], 2).flatten(1, 2)]
    return torch.stack(rows, 1).flatten(0, 1)


def paired(x: Any) -> Any:
    pairs = torch.view_as_real(torch.as_tensor(x).movedim(1, -1).contiguous())
    return pairs.flatten(-2).movedim(-1, 1)


def unpaired(x: Any) -> Any:
    return torch.complex(x[:, 0::2], x[:, 1::2]).numpy()


def model(workload: Workload, weights: dict[str, Any], x: Any, y: Any) -> Model:
    tensors = {k: torch.view_as_real(torch.tensor(v)).clone().requires_grad_() for k, v in weights.items()}
    x = paired(x)

    def apply(layer: Layer, value: Any) -> Any:
        kind, name = layer["type"], layer["name"]
        if kind == "relu":
            return F.relu(value)
        weight = real_blocks(tensors[f"{name}.weight"], "transpose" in kind)
        return getattr(F, kind)(value, weight, tensors[f"{name}.bias"].flatten(), **convolution_options(layer))

    return list(tensors.values()), lambda: 2 * workload.forward(apply, x).square().mean()


def build(workload: Workload, weights: dict[str, Any], x: Any, y: Any) -> Callable[[], float]:
    return trainer(*model(workload, weights, x, y), True)


def predictor(workload: Workload, weights: dict[str, Any], x: Any) -> Predictor:
    """The blocks of the weights are made beforehand."""
    x = paired(x)
    tensors = {k: torch.view_as_real(torch.tensor(v)) for k, v in weights.items()}
    blocks = {
        each["name"]: real_blocks(tensors[f"{each['name']}.weight"], "transpose" in each["type"])
        for each in workload.layers
        if each["type"] != "relu"
    }

    def apply(layer: Layer, value: Any) -> Any:
        kind, name = layer["type"], layer["name"]
        if kind == "relu":
            return F.relu_(value)
        return getattr(F, kind)(value, blocks[name], tensors[f"{name}.bias"].flatten(), **convolution_options(layer))

    return Predictor(torch.inference_mode()(lambda: workload.forward(apply, x)), unpaired)
