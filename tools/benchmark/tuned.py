"""PyTorch on the hand-tuned real layers, compiled, with fused Adam."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

from benchmark.split import Network, halves, split_last, split_weights
from benchmark.usual import Model, trainer
from benchmark.workloads import Predictor, Workload


def conv(x: Any, weight: Any, padding: int) -> Any:
    if x.dim() == 3:  # as an image, since only those have a channels-last kernel
        return F.conv2d(x[:, None].movedim(-1, 1), weight[:, :, None], padding=(0, padding)).movedim(1, -1)[:, 0]
    return F.conv2d(x.movedim(-1, 1), weight, padding=padding).movedim(1, -1)


def model(workload: Workload, weights: dict[str, Any], x: Any, y: Any) -> Model:
    network = Network(workload, torch, conv, F.gelu, torch.rsqrt, F.cross_entropy)
    tensors = {k: torch.tensor(v, requires_grad=True) for k, v in split_weights(weights).items()}
    x, y = torch.as_tensor(split_last(x)), torch.as_tensor(y if workload.classes else split_last(y))
    return list(tensors.values()), lambda: network.loss(tensors, x, y)


def build(workload: Workload, weights: dict[str, Any], x: Any, y: Any) -> Callable[[], float]:
    parameters, loss = model(workload, weights, x, y)
    return trainer(parameters, torch.compile(loss), True)


class Frozen(torch.nn.Module):  # type: ignore[misc]
    """The compiler folds what follows from a module's parameters alone, and packs them for oneDNN."""

    def __init__(self, workload: Workload, weights: dict[str, Any]) -> None:
        super().__init__()
        self.network = Network(workload, torch, conv, F.gelu, torch.rsqrt, F.cross_entropy)
        self.names = list(weights)
        self.tensors = torch.nn.ParameterList(torch.tensor(value) for value in split_weights(weights).values())

    def forward(self, x: Any) -> Any:
        return self.network.forward(dict(zip(self.names, self.tensors, strict=True)), x)


def predictor(workload: Workload, weights: dict[str, Any], x: Any) -> Predictor:
    compiled = torch.compile(Frozen(workload, weights).eval(), options={"freezing": True})
    x = torch.as_tensor(split_last(x))

    def as_array(out: Any) -> Any:
        return (out if workload.classes else torch.complex(*halves(out)).movedim(-1, 1)).numpy()

    return Predictor(torch.no_grad()(lambda: compiled(x)), as_array)
