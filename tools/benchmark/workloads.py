"""The five models. Each is a flat list of named layers, which cvtrain and every peer build from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Layer = dict[str, Any]


@dataclass
class Workload:
    shape: tuple[int, ...]
    batch: int
    classes: int  # 0 for a complex target of the input's shape
    layers: list[Layer]

    def __post_init__(self) -> None:
        self.layers = [{"name": f"n{index}"} | layer for index, layer in enumerate(self.layers)]

    def forward(self, apply: Callable[..., Any], x: Any) -> Any:
        values = {"input": x}
        for layer in self.layers:
            inputs = [values[name] for name in layer["from"]] if "from" in layer else [x]
            x = values[layer["name"]] = apply(layer, *inputs)
        return x


def layer(kind: str, *inputs: str, **args: Any) -> Layer:
    return {"type": kind} | ({"from": list(inputs)} if inputs else {}) | args


def conv(rank: int, width: int, taps: int, *inputs: str, **args: Any) -> Layer:
    return layer(f"conv{rank}d", *inputs, out_channels=width, kernel_size=taps, padding=taps // 2, **args)


def unit(rank: int, width: int, **last: Any) -> list[Layer]:
    return [conv(rank, width, 3), layer("batch_norm"), layer("cardioid", **last)]


def mnist() -> Workload:
    layers = []
    for width in (16, 16, 32, 32):
        layers += [*unit(2, width), *unit(2, width), layer("avg_pool2d", kernel_size=2)]
    head = [layer("linear", out_features=124), layer("cardioid"), layer("linear", out_features=10), layer("abs")]
    return Workload((1, 28, 28), 64, 10, [*layers, layer("flatten"), *head])


def resnet() -> Workload:
    layers = unit(1, 32, name="stage0")
    for stage in range(4):
        layers += [*unit(1, 32), conv(1, 32, 3), layer("batch_norm", name=f"branch{stage}")]
        layers += [layer("add", f"stage{stage}", f"branch{stage}"), layer("cardioid")]
        layers += [layer("avg_pool1d", kernel_size=2, name=f"stage{stage + 1}")]
    return Workload((1, 1024), 64, 24, [*layers, layer("flatten"), layer("linear", out_features=24), layer("abs")])


def unet() -> Workload:
    layers = []
    for width in (16, 32):
        layers += [*unit(2, width), *unit(2, width, name=f"skip{width}"), layer("avg_pool2d", kernel_size=2)]
    layers += [*unit(2, 64), *unit(2, 64)]
    for width in (32, 16):
        layers += [layer("conv_transpose2d", out_channels=width, kernel_size=2, stride=2, name=f"up{width}")]
        layers += [layer("concat", f"up{width}", f"skip{width}"), *unit(2, width), *unit(2, width)]
    return Workload((1, 128, 128), 8, 0, [*layers, conv(2, 1, 1)])


def fno() -> Workload:
    layers = [conv(2, 32, 1, name="state0")]
    for depth in range(4):
        layers += [layer("spectral_conv2d", out_channels=32, modes=16, name=f"far{depth}")]
        layers += [conv(2, 32, 1, f"state{depth}", name=f"near{depth}"), layer("add", f"far{depth}", f"near{depth}")]
        layers += [layer("gelu", name=f"state{depth + 1}")]
    return Workload((1, 64, 64), 16, 0, [*layers, conv(2, 1, 1)])


def wide() -> Workload:
    hidden = [layer("linear", out_features=2048), layer("cardioid")]
    return Workload((1024,), 256, 10, [*hidden, *hidden, layer("linear", out_features=10), layer("abs")])


WORKLOADS = {make.__name__: make() for make in (mnist, resnet, unet, fno, wide)}
