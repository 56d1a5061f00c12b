"""Five whole models, and ten stacks of one kind of layer.

Each is a flat list of named layers, which cvtrain and its peers build from.
"""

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
    has_target: bool = True  # without one, the loss is the output's mean square
    is_real: bool = False
    peers: tuple[str, ...] = ("usual", "tuned", "jitted")  # modules of this package

    def __post_init__(self) -> None:
        self.layers = [{"name": f"n{index}"} | layer for index, layer in enumerate(self.layers)]

    def forward(self, apply: Callable[..., Any], x: Any) -> Any:
        values = {"input": x}
        for layer in self.layers:
            inputs = [values[name] for name in layer["from"]] if "from" in layer else [x]
            x = values[layer["name"]] = apply(layer, *inputs)
        return x


@dataclass
class Predictor:
    """Only `run` is timed. `as_array` turns what it gives into cvtrain's layout."""

    run: Callable[[], Any]
    as_array: Callable[[Any], Any]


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


def stack(shape: tuple[int, ...], batch: int, layers: list[Layer], is_real: bool = False) -> Workload:
    only_convolves = all(layer["type"].startswith(("conv", "relu")) for layer in layers)
    peers = ("usual", "paired") if only_convolves and not is_real else ("usual",)
    return Workload(shape, batch, 0, layers, has_target=False, is_real=is_real, peers=peers)


def rectified(*layers: Layer) -> list[Layer]:
    return [each for linear in layers for each in (linear, layer("relu"))]


def radio() -> Workload:
    return stack((1, 1024), 32, rectified(conv(1, 32, 7)) * 4)


def audio() -> Workload:
    window = {"out_channels": 32, "kernel_size": [5, 3], "stride": [2, 1], "padding": [2, 1]}
    down, up = {"type": "conv2d"} | window, {"type": "conv_transpose2d"} | window
    return stack((1, 128, 64), 8, rectified(down, down, down, up, up))


def critic() -> Workload:
    halving = [layer("conv2d", out_channels=32 << depth, kernel_size=4, stride=2, padding=1) for depth in range(4)]
    return stack((3, 64, 64), 64, rectified(*halving), is_real=True)


def image() -> Workload:
    return stack((1, 320, 320), 1, rectified(conv(2, 32, 3)) * 4)


def depthwise() -> Workload:
    return stack((64, 32, 32), 16, rectified(conv(2, 64, 5, groups=64), conv(2, 64, 1)) * 2)


def volume() -> Workload:
    return stack((1, 32, 32, 32), 2, rectified(conv(3, 16, 3)) * 3)


def coils() -> Workload:
    there_and_back = [layer(kind, dims=[-2, -1], norm="ortho") for kind in ("fft", "ifft")]
    return stack((8, 320, 184), 2, rectified(conv(2, 8, 1), *there_and_back * 4))


def attention() -> Workload:
    return stack((256, 64), 16, [layer("attention", num_heads=4)] * 2)


def gru() -> Workload:
    return stack((200, 2), 64, [layer("gru", hidden_size=28)], is_real=True)


def lstm() -> Workload:
    return stack((128, 2), 64, [layer("lstm", hidden_size=128, num_layers=2)], is_real=True)


MODELS = (mnist, resnet, unet, fno, wide)
STACKS = (radio, audio, critic, image, depthwise, volume, coils, attention, gru, lstm)
WORKLOADS = {make.__name__: make() for make in MODELS + STACKS}
