"""PyTorch as it is usually written: complex tensors, and torchcvnn's layers."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

from benchmark.workloads import Layer, Predictor, Workload

# The parameters, and what gives the loss.
Model = tuple[list[Any], Callable[[], Any]]
Apply = Callable[..., Any]


def spectral(x: Any, weight: Any) -> Any:
    kept = [torch.arange(modes) - modes // 2 for modes in weight.shape[2:]]
    spectrum = torch.fft.fft2(x)
    mixed = spectrum.new_zeros(len(x), weight.shape[1], *x.shape[2:])
    mixed[..., kept[0][:, None], kept[1]] = torch.einsum(
        "bixy,ioxy->boxy", spectrum[..., kept[0][:, None], kept[1]], weight
    )
    return torch.fft.ifft2(mixed)


def attention(x: Any, heads: int, tensor: Callable[[str], Any]) -> Any:
    """Re(q conj k) is a real dot product, so PyTorch's fused kernel serves."""
    projected = torch.view_as_real(F.linear(x, tensor("in_proj_weight"), tensor("in_proj_bias")))
    q, k, v = projected.reshape(*x.shape[:2], 3, heads, -1).permute(2, 0, 3, 1, 4)
    blended = F.scaled_dot_product_attention(q, k, v, scale=(heads / x.shape[-1]) ** 0.5)
    joined = torch.view_as_complex(blended.transpose(1, 2).reshape(*x.shape, 2).contiguous())
    return F.linear(joined, tensor("out_proj.weight"), tensor("out_proj.bias"))


def recurrent(layer: Layer, features: int, weights: dict[str, Any]) -> torch.nn.Module:
    kind = torch.nn.LSTM if layer["type"] == "lstm" else torch.nn.GRU
    module: torch.nn.Module = kind(features, layer["hidden_size"], layer.get("num_layers", 1), batch_first=True)
    module.load_state_dict({key: torch.tensor(weights[f"{layer['name']}.{key}"]) for key in module.state_dict()})
    return module


def convolution_options(layer: Layer) -> dict[str, Any]:
    return {key: layer[key] for key in ("stride", "padding", "groups") if key in layer}


def trainer(parameters: list[Any], loss: Callable[[], Any], fused: bool) -> Callable[[], float]:
    optimizer = torch.optim.Adam(parameters, fused=fused)

    def step() -> float:
        optimizer.zero_grad()
        value = loss()
        value.backward()
        optimizer.step()
        return float(value.detach())

    return step


def torchcvnn_layer(layer: Layer, weights: dict[str, Any], ndim: int) -> Any:
    """The import is here, so that workloads without these layers run without torchcvnn."""
    import torchcvnn.nn as cnn

    if layer["type"] == "batch_norm":
        return (cnn.BatchNorm1d if ndim == 3 else cnn.BatchNorm2d)(len(weights[f"{layer['name']}.bias"]))
    makers = {"cardioid": cnn.Cardioid, "gelu": cnn.CGELU, "abs": cnn.Mod, "avg_pool2d": lambda: cnn.AvgPool2d(2, 2)}
    return makers[layer["type"]]()


def network(workload: Workload, weights: dict[str, Any], x: Any) -> tuple[dict[str, Any], dict[str, Any], Apply]:
    """The modules and the bare tensors by their names, and what applies a layer."""
    kinds = ("batch_norm", "cardioid", "gelu", "abs", "avg_pool2d")
    modules = {
        each["name"]: torchcvnn_layer(each, weights, x.dim()) for each in workload.layers if each["type"] in kinds
    }
    modules |= {
        each["name"]: recurrent(each, x.shape[-1], weights) for each in workload.layers if "hidden_size" in each
    }
    tensors = {k: torch.tensor(v, requires_grad=True) for k, v in weights.items() if k.split(".")[0] not in modules}
    plain = {
        "avg_pool1d": lambda z: torch.complex(F.avg_pool1d(z.real, 2), F.avg_pool1d(z.imag, 2)),
        "flatten": torch.nn.Flatten(),
        "add": torch.add,
        "relu": lambda z: torch.complex(F.relu(z.real), F.relu(z.imag)) if z.is_complex() else F.relu(z),
        "fft": lambda z: torch.fft.fft2(z, norm="ortho"),
        "ifft": lambda z: torch.fft.ifft2(z, norm="ortho"),
        "concat": lambda a, b: torch.cat([a, b], 1),
    }

    def apply(layer: Layer, *inputs: Any) -> Any:
        kind, name = layer["type"], layer["name"]
        if kind in plain:
            return plain[kind](*inputs)
        if kind in ("gru", "lstm"):
            return modules[name](*inputs)[0]
        if name in modules:
            return modules[name](*inputs)
        if kind == "attention":
            return attention(inputs[0], layer["num_heads"], lambda key: tensors[f"{name}.{key}"])
        if kind == "spectral_conv2d":
            return spectral(inputs[0], tensors[f"{name}.weight"])
        options = convolution_options(layer)
        return getattr(F, kind)(*inputs, tensors[f"{name}.weight"], tensors[f"{name}.bias"], **options)

    return modules, tensors, apply


def model(workload: Workload, weights: dict[str, Any], x: Any, y: Any) -> Model:
    x, y = torch.as_tensor(x), torch.as_tensor(y)
    modules, tensors, apply = network(workload, weights, x)

    def loss() -> Any:
        out = workload.forward(apply, x)
        if not workload.has_target:
            return out.abs().square().mean()
        return F.cross_entropy(out, y) if workload.classes else (out - y).abs().square().mean()

    return [*tensors.values(), *(p for module in modules.values() for p in module.parameters())], loss


def build(workload: Workload, weights: dict[str, Any], x: Any, y: Any) -> Callable[[], float]:
    return trainer(*model(workload, weights, x, y), False)


def predictor(workload: Workload, weights: dict[str, Any], x: Any) -> Predictor:
    x = torch.as_tensor(x)
    modules, _, apply = network(workload, weights, x)
    for name, module in modules.items():
        module.eval()
        for key, statistic in module.named_buffers():
            statistic.copy_(torch.tensor(weights.get(f"{name}.{key}", 0)))

    return Predictor(torch.inference_mode()(lambda: workload.forward(apply, x)), lambda out: out.numpy())
