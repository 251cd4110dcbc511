"""Runs the networks under jax.jit, from NumPy inputs to a NumPy result."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn
from networks import CACHE_SHAPES, GENERATED_TOKENS, LEARNING_RATE, Array, Network, Weights, replay


class Ops:
    relu, relu6, silu, sigmoid, softmax = nn.relu, nn.relu6, nn.silu, nn.sigmoid, nn.softmax
    gelu, tanh_gelu = partial(nn.gelu, approximate=False), partial(nn.gelu, approximate=True)
    stack, concat, arange = jnp.stack, jnp.concatenate, jnp.arange

    @staticmethod
    def embed(table: Array, ids: Array) -> Array:
        return table[ids]

    @staticmethod
    def linear(x: Array, matrix: Array, bias: Array) -> Array:
        return x @ matrix.T + bias

    @staticmethod
    def layer_norm(x: Array, scale: Array, shift: Array) -> Array:
        return nn.standardize(x, epsilon=1e-3) * scale + shift

    @staticmethod
    def conv(x: Array, kernel: Array, stride: int, groups: int) -> Array:
        padding = [(kernel.shape[1] // 2,) * 2] * 2
        layouts = "NHWC", "OHWI", "NHWC"
        return lax.conv_general_dilated(
            x, kernel, (stride, stride), padding, None, None, layouts, groups
        )

    @staticmethod
    def max_pool(x: Array) -> Array:
        padding = (0, 0), (1, 1), (1, 1), (0, 0)
        return lax.reduce_window(x, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), padding)

    @staticmethod
    def attend(q: Array, k: Array, v: Array, visible: Array = None, causal: bool = False) -> Array:
        return nn.dot_product_attention(q, k, v, mask=visible, is_causal=causal)

    @staticmethod
    def store(cache: Array, position: Array, value: Array) -> Array:
        return lax.dynamic_update_slice_in_dim(cache, value, position[0], 1)

    @staticmethod
    def cross_entropy(logits: Array, labels: Array) -> Array:
        return -jnp.take_along_axis(nn.log_softmax(logits), labels[..., None], -1)[..., 0]

    @staticmethod
    def lstm(w: Weights, x: Array, units: int, depth: int) -> Array:
        def step(matrix: Array, state: Array, projected: Array) -> Array:
            hidden, cell = state
            enter, keep, new, show = jnp.split(projected + hidden @ matrix.T, 4, -1)
            cell = nn.sigmoid(keep) * cell + nn.sigmoid(enter) * jnp.tanh(new)
            hidden = nn.sigmoid(show) * jnp.tanh(cell)
            return (hidden, cell), hidden

        x, zeros = x.swapaxes(0, 1), jnp.zeros((len(x), units))
        for _ in range(depth):
            projected = Ops.linear(x, w(4 * units, x.shape[-1]), w(4 * units))
            x = lax.scan(partial(step, w(4 * units, units)), (zeros, zeros), projected)[1]
        return x.swapaxes(0, 1)


def configure(device: str, precision: str) -> None:
    if device == "cpu":
        jax.config.update("jax_platforms", "cpu")
    elif jax.default_backend() != "gpu":
        raise RuntimeError("JAX finds no GPU")
    named = "tensorfloat32" if precision == "tf32" else "highest"
    jax.config.update("jax_default_matmul_precision", named)


def make_weights(network: Network, draw: Weights, *inputs: Array) -> Array:
    drawn = []

    def record(*shape: int) -> Array:
        drawn.append(draw(*shape))
        return jnp.zeros(shape)

    jax.eval_shape(partial(network, Ops, record), *inputs)
    return jax.device_put(drawn)


def infer(network: Network, draw: Weights, inputs: list[Array]) -> Callable[[], Array]:
    weights = make_weights(network, draw, *inputs)
    compiled = jax.jit(lambda weights, *inputs: network(Ops, replay(weights), *inputs))
    return lambda: np.asarray(compiled(weights, *inputs))


def train(network: Network, draw: Weights, inputs: list[Array]) -> Callable[[], Array]:
    def loss(weights: Array, *inputs: Array) -> Array:
        losses = network(Ops, replay(weights), *inputs)
        return losses.mean(), losses

    def step(weights: Array, *inputs: Array) -> Array:
        gradients, losses = jax.grad(loss, has_aux=True)(weights, *inputs)
        return jax.tree.map(lambda w, g: w - LEARNING_RATE * g, weights, gradients), losses

    def run() -> Array:
        weights[:], losses = compiled(weights, *inputs)
        return np.asarray(losses)

    weights = make_weights(network, draw, *inputs)
    compiled = jax.jit(step, donate_argnums=0)
    return run


def generate(network: Network, draw: Weights, inputs: list[Array]) -> Callable[[], Array]:
    def empty_caches() -> list[Array]:
        return [jnp.zeros(shape) for shape in CACHE_SHAPES]

    def loop(weights: Array, token: Array) -> Array:
        def step(state: Array, position: Array) -> Array:
            token, logit, caches = network(Ops, replay(weights), state[0], position, state[1])
            return (token, caches), logit

        return lax.scan(step, (token, empty_caches()), jnp.arange(GENERATED_TOKENS)[:, None])[1]

    weights = make_weights(network, draw, *inputs, jnp.arange(1), empty_caches())
    compiled = jax.jit(loop)
    return lambda: np.asarray(compiled(weights, *inputs))
