"""JAX on the hand-tuned real layers, with the whole step under jit."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from benchmark.split import Network, split_last, split_weights
from benchmark.workloads import Workload


def conv(x: Any, weight: Any, padding: int) -> Any:
    axes = "HW"[: x.ndim - 2]
    order = (f"N{axes}C", f"OI{axes}", f"N{axes}C")
    return jax.lax.conv_general_dilated(x, weight, [1] * len(axes), [(padding, padding)] * len(axes), None, None, order)


def cross_entropy(scores: Any, labels: Any) -> Any:
    return -jnp.take_along_axis(jax.nn.log_softmax(scores), labels[:, None], 1).mean()


def build(workload: Workload, weights: dict[str, Any], x: Any, y: Any) -> Callable[[], float]:
    network = Network(workload, jnp, conv, lambda v: jax.nn.gelu(v, approximate=False), jax.lax.rsqrt, cross_entropy)
    x, y = jnp.asarray(split_last(x)), jnp.asarray(y if workload.classes else split_last(y))

    def adam(state: Any, x: Any, y: Any) -> Any:
        tensors, first, second, count = state
        loss, gradients = jax.value_and_grad(network.loss)(tensors, x, y)
        first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, gradients)
        second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradients)
        rate, bias = 1e-3 / (1 - 0.9**count), 1 - 0.999**count
        tensors = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v / bias) + 1e-8), tensors, first, second)
        return (tensors, first, second, count + 1), loss

    start = jax.tree.map(jnp.asarray, split_weights(weights))
    state = (start, jax.tree.map(jnp.zeros_like, start), jax.tree.map(jnp.zeros_like, start), jnp.float32(1))
    compiled = jax.jit(adam, donate_argnums=0)

    def step() -> float:
        nonlocal state
        state, loss = jax.block_until_ready(compiled(state, x, y))
        return float(loss)

    return step
