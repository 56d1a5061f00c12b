"""The layers on real arrays, tuned by hand, for PyTorch's compiler and for JAX.

Channels are last, with all real parts before the imaginary ones, so a complex convolution is one real one. Spectral
layers multiply by the kept rows of the Fourier matrix. Batch norm uses running statistics if it is given any, and
never updates them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmark.workloads import Layer, Workload


def split_last(z: Any) -> Any:
    """A complex batch with channels first, in this layout."""
    z = np.moveaxis(z, 1, -1)
    return np.ascontiguousarray(np.concatenate([z.real, z.imag], -1))


def split_weights(weights: dict[str, Any]) -> dict[str, Any]:
    return {k: np.stack([v.real, v.imag]) if np.iscomplexobj(v) else v for k, v in weights.items()}


def halves(x: Any) -> tuple[Any, Any]:
    return x[..., : x.shape[-1] // 2], x[..., x.shape[-1] // 2 :]


def fourier_rows(modes: int, length: int) -> Any:
    angles = -2 * np.pi * np.outer(np.arange(modes) - modes // 2, np.arange(length)) / length
    return np.stack([np.cos(angles), np.sin(angles)]).astype(np.float32)


@dataclass
class Network:
    """`xp` is torch or jax.numpy. The others are what differs between them; `conv` takes a weight (out, in, ...)."""

    workload: Workload
    xp: Any
    conv: Callable[[Any, Any, int], Any]
    gelu: Callable[[Any], Any]
    rsqrt: Callable[[Any], Any]
    cross_entropy: Callable[[Any, Any], Any]

    def __post_init__(self) -> None:
        modes = {layer["modes"] for layer in self.workload.layers if "modes" in layer}
        self.fourier = {m: self.xp.asarray(fourier_rows(m, self.workload.shape[-1])) for m in modes}

    def join(self, *parts: Any, axis: int = -1) -> Any:
        return self.xp.concatenate(parts, axis)

    def block(self, weight: Any) -> Any:
        return self.join(self.join(weight[0], -weight[1], axis=1), self.join(weight[1], weight[0], axis=1), axis=0)

    def batch_norm(self, x: Any, tensors: dict[str, Any]) -> Any:
        if "running_mean" in tensors:
            re, im = halves(x - tensors["running_mean"].reshape(-1))
            rr, ri, ii = (tensors["running_var"][:, j, k] for j, k in ((0, 0), (0, 1), (1, 1)))
        else:
            axes = tuple(range(x.ndim - 1))
            re, im = halves(x - x.mean(axes))
            count = math.prod(x.shape[:-1]) - 1
            rr, ri, ii = ((u * v).sum(axes) / count for u, v in ((re, re), (re, im), (im, im)))

        weight, bias = tensors["weight"], tensors["bias"]
        rr, ii = rr + 1e-5, ii + 1e-5
        root = (rr * ii - ri * ri) ** 0.5
        scale = self.rsqrt(rr + ii + 2 * root) / root
        a, b, d = (ii + root) * scale, -ri * scale, (rr + root) * scale
        rows = [(weight[:, k, 0], weight[:, k, 1], bias[k]) for k in (0, 1)]
        return self.join(*((u * a + v * b) * re + (u * b + v * d) * im + shift for u, v, shift in rows))

    def along(self, pattern: str, rows: Any, x: Any, sign: int) -> Any:
        (a, b), (c, d) = (halves(self.xp.einsum(pattern, part, x)) for part in rows)
        return self.join(a - sign * d, b + sign * c)

    def spectral(self, x: Any, weight: Any, modes: int) -> Any:
        rows = self.fourier[modes]
        spectrum = self.along("lw,bkwc->bklc", rows, self.along("kh,bhwc->bkwc", rows, x, 1), 1)
        mixed = self.mix(spectrum, weight)
        return self.along("kh,bkwc->bhwc", rows, self.along("lw,bklc->bkwc", rows, mixed, -1), -1)

    def mix(self, spectrum: Any, weight: Any) -> Any:
        blocks = self.block([weight[0], -weight[1]])
        return self.xp.einsum("iokl,bkli->bklo", blocks, spectrum) / math.prod(self.workload.shape[1:])

    def learned(self, layer: Layer, x: Any, tensors: dict[str, Any]) -> Any:
        kind, weight = layer["type"], tensors["weight"]
        if kind == "batch_norm":
            return self.batch_norm(x, tensors)
        if kind == "spectral_conv2d":
            return self.spectral(x, weight, layer["modes"])
        if kind == "conv_transpose2d":
            y = self.xp.einsum("bhwi,iost->bhswto", x, self.block([weight[0], -weight[1]]))
            y = y.reshape(len(x), 2 * x.shape[1], 2 * x.shape[2], -1)
        elif kind == "linear" or layer["kernel_size"] == 1:
            y = x @ self.block(weight.reshape(weight.shape[:3])).T
        else:
            y = self.conv(x, self.block(weight), layer["padding"])
        return y + tensors["bias"].reshape(-1)

    def plain(self, kind: str, x: Any, other: Any = None) -> Any:
        re, im = halves(x)
        if kind == "cardioid":
            gain = 0.5 + 0.5 * re * self.rsqrt(re * re + im * im + 1e-30)
            return self.join(gain * re, gain * im)
        if kind == "abs":
            return (re * re + im * im) ** 0.5
        if kind == "concat":
            return self.join(re, halves(other)[0], im, halves(other)[1])
        if kind == "flatten":
            return self.xp.moveaxis(x, -1, 1).reshape(len(x), -1)
        if kind.startswith("avg_pool"):
            x = x[(slice(None), *(slice(size // 2 * 2) for size in x.shape[1:-1]))]
            pairs = [n for size in x.shape[1:-1] for n in (size // 2, 2)]
            return x.reshape(len(x), *pairs, -1).mean(tuple(range(2, 2 + len(pairs), 2)))
        return self.gelu(x) if kind == "gelu" else x + other

    def forward(self, tensors: dict[str, Any], x: Any) -> Any:
        def apply(layer: Layer, *inputs: Any) -> Any:
            own = {key.split(".")[1]: value for key, value in tensors.items() if key.split(".")[0] == layer["name"]}
            return self.learned(layer, inputs[0], own) if own else self.plain(layer["type"], *inputs)

        return self.workload.forward(apply, x)

    def loss(self, tensors: dict[str, Any], x: Any, y: Any) -> Any:
        out = self.forward(tensors, x)
        return self.cross_entropy(out, y) if self.workload.classes else 2 * ((out - y) ** 2).mean()
