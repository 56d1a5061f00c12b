"""Times a training step of the network of configs/mnist.yaml in PyTorch, on a batch that is already on the device."""

import argparse
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn


def cardioid(z: Tensor) -> Tensor:
    return 0.5 * (1 + z.angle().cos()) * z


def build(device: str) -> tuple[nn.ModuleList, nn.ModuleList, nn.ParameterList]:
    widths = [1, 16, 16, 16, 16, 32, 32, 32, 32]
    pairs = zip(widths, widths[1:], strict=False)
    convs = nn.ModuleList(nn.Conv2d(a, b, 3, padding=1, dtype=torch.cfloat) for a, b in pairs)
    head = nn.ModuleList(nn.Linear(a, b, dtype=torch.cfloat) for a, b in ((32, 124), (124, 10)))
    # For each channel, the 2 x 2 scale and then the shift.
    affine = nn.ParameterList(torch.tensor([0.5**0.5, 0, 0, 0.5**0.5, 0, 0]).repeat(w, 1) for w in widths[1:])
    return convs.to(device), head.to(device), affine.to(device)


def whiten(z: Tensor, affine: Tensor) -> Tensor:
    """Complex batch norm, without running statistics."""
    centred = z - z.mean((0, 2, 3), keepdim=True)
    re, im = centred.real, centred.imag
    count = re.numel() // re.shape[1] - 1
    rr, ri, ii = ((u * v).sum((0, 2, 3), keepdim=True) / count for u, v in ((re, re), (re, im), (im, im)))
    rr, ii = rr + 1e-5, ii + 1e-5
    root = (rr * ii - ri * ri).sqrt()
    scale = 1 / (root * (rr + ii + 2 * root).sqrt())
    re, im = ((ii + root) * re - ri * im) * scale, ((rr + root) * im - ri * re) * scale
    a, b, c, d, shift_re, shift_im = affine.T[:, :, None, None]
    return torch.complex(a * re + b * im + shift_re, c * re + d * im + shift_im)


def print_kernels(train: Callable[[int], float], device: str) -> None:
    """A GPU's kernels, or the CPU's operators, with the slowest first."""
    steps, most_lines = 5, 30
    is_gpu = device != "cpu"
    activity = torch.profiler.ProfilerActivity.CUDA if is_gpu else torch.profiler.ProfilerActivity.CPU
    with torch.profiler.profile(activities=[activity]) as profile:
        train(steps)

    rows = []
    for event in profile.key_averages():
        microseconds = event.self_device_time_total if is_gpu else event.self_cpu_time_total
        if microseconds > 0:
            rows.append((microseconds / steps / 1e3, event.count / steps, event.key))
    rows.sort(reverse=True)

    print(f"{'calls':>6} {'ms':>10}  of one step")
    for milliseconds, calls, name in rows[:most_lines]:
        print(f"{calls:6.0f} {milliseconds:10.3f}  {name[:150]}")
    print(f"{sum(row[1] for row in rows):6.0f} {sum(row[0] for row in rows):10.3f}  all {len(rows)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--kernels", action="store_true", help="also give the time of each kernel")
    args = parser.parse_args()
    torch.backends.cudnn.allow_tf32 = False
    convs, head, affine = build(args.device)
    optimizer = torch.optim.Adam([*convs.parameters(), *head.parameters(), *affine.parameters()], lr=3e-4)
    images, labels = torch.randn(64, 1, 28, 28, device=args.device), torch.randint(10, (64,), device=args.device)

    def train(steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            z = torch.fft.fft(images)
            for index, conv in enumerate(convs):
                z = cardioid(whiten(conv(z), affine[index]))
                if index % 2:
                    z = torch.complex(nn.functional.avg_pool2d(z.real, 2), nn.functional.avg_pool2d(z.imag, 2))
            loss = nn.functional.cross_entropy(head[1](cardioid(head[0](z.flatten(1)))).abs(), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        loss.item()  # waits for the device
        return (time.perf_counter() - start) / steps

    train(3)
    print(f"PyTorch {torch.__version__} on {args.device}: {1e3 * train(args.steps):.2f} ms a step")
    if args.kernels:
        print_kernels(train, args.device)


if __name__ == "__main__":
    main()
