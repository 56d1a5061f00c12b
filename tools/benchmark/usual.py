"""PyTorch as it is usually written: complex tensors, and torchcvnn's layers."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
import torchcvnn.nn as cnn

from benchmark.workloads import Layer, Workload


def spectral(x: Any, weight: Any) -> Any:
    kept = [torch.arange(modes) - modes // 2 for modes in weight.shape[2:]]
    spectrum = torch.fft.fft2(x)
    mixed = spectrum.new_zeros(len(x), weight.shape[1], *x.shape[2:])
    mixed[..., kept[0][:, None], kept[1]] = torch.einsum(
        "bixy,ioxy->boxy", spectrum[..., kept[0][:, None], kept[1]], weight
    )
    return torch.fft.ifft2(mixed)


def trainer(parameters: list[Any], loss: Callable[[], Any], fused: bool) -> Callable[[], float]:
    optimizer = torch.optim.Adam(parameters, fused=fused)

    def step() -> float:
        optimizer.zero_grad()
        value = loss()
        value.backward()
        optimizer.step()
        return float(value.detach())

    return step


def build(workload: Workload, weights: dict[str, Any], x: Any, y: Any) -> Callable[[], float]:
    x, y = torch.from_numpy(x), torch.from_numpy(y)
    names = [layer["name"] for layer in workload.layers if layer["type"] == "batch_norm"]
    norm = cnn.BatchNorm1d if x.dim() == 3 else cnn.BatchNorm2d
    norms = {name: norm(len(weights[f"{name}.bias"])) for name in names}
    tensors = {k: torch.tensor(v, requires_grad=True) for k, v in weights.items() if k.split(".")[0] not in norms}
    plain = {
        "cardioid": cnn.Cardioid(),
        "gelu": cnn.CGELU(),
        "abs": cnn.Mod(),
        "avg_pool2d": cnn.AvgPool2d(2, 2),
        "avg_pool1d": lambda z: torch.complex(F.avg_pool1d(z.real, 2), F.avg_pool1d(z.imag, 2)),
        "flatten": torch.nn.Flatten(),
        "add": torch.add,
        "concat": lambda a, b: torch.cat([a, b], 1),
    }

    def apply(layer: Layer, *inputs: Any) -> Any:
        kind, name = layer["type"], layer["name"]
        if kind in plain or name in norms:
            return (norms[name] if name in norms else plain[kind])(*inputs)
        if kind == "spectral_conv2d":
            return spectral(inputs[0], tensors[f"{name}.weight"])
        options = {key: layer[key] for key in ("stride", "padding") if key in layer}
        return getattr(F, kind)(*inputs, tensors[f"{name}.weight"], tensors[f"{name}.bias"], **options)

    def loss() -> Any:
        out = workload.forward(apply, x)
        return F.cross_entropy(out, y) if workload.classes else (out - y).abs().square().mean()

    return trainer([*tensors.values(), *(p for module in norms.values() for p in module.parameters())], loss, False)
