"""The networks of bench/models/architectures.py, written once for both peers.

They have its layers and shapes, with random weights. Each takes a peer's `Ops`, a source of
weights, and its inputs. Images have their channels last, and a weight has its outputs first.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

Array = Any
# The class of that name in jax_peer.py or torch_peer.py.
Ops = Any
# Gives the network's next weight, which has the shape that is passed.
Weights = Callable[..., Array]
Network = Callable[..., Array]

VOCABULARY = 4096
HEAD_WIDTH = 64
LEARNING_RATE = 0.1
GENERATED_TOKENS = 64
# The keys and the values of each of the four blocks that generate.
CACHE_SHAPES = [(1, GENERATED_TOKENS, 6, HEAD_WIDTH)] * 8


def replay(arrays: Iterable[Array]) -> Weights:
    remaining = iter(arrays)
    return lambda *shape: next(remaining)


def dense(xp: Ops, w: Weights, x: Array, units: int) -> Array:
    return xp.linear(x, w(units, x.shape[-1]), w(units))


def layer_norm(xp: Ops, w: Weights, x: Array) -> Array:
    return xp.layer_norm(x, w(x.shape[-1]), w(x.shape[-1]))


def conv(
    xp: Ops, w: Weights, x: Array, filters: int, side: int = 1, stride: int = 1, groups: int = 1
) -> Array:
    """A convolution, and a batch normalisation that has been reduced to a scale and a shift."""
    kernel = w(filters, side, side, x.shape[-1] // groups)
    return xp.conv(x, kernel, stride, groups) * w(filters) + w(filters)


def resnet50(xp: Ops, w: Weights, image: Array) -> Array:
    x = xp.max_pool(xp.relu(conv(xp, w, image, 64, 7, 2)))
    for filters, blocks, first_stride in (64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2):
        for block in range(blocks):
            stride = 1 if block else first_stride
            shortcut = x if block else conv(xp, w, x, 4 * filters, 1, stride)
            x = xp.relu(conv(xp, w, x, filters, 1, stride))
            x = xp.relu(conv(xp, w, x, filters, 3))
            x = xp.relu(conv(xp, w, x, 4 * filters) + shortcut)
    return dense(xp, w, x.mean((1, 2)), 1000)


def inverted_residuals(xp: Ops, w: Weights, image: Array, efficient: bool) -> Array:
    """EfficientNet-B0, or else MobileNetV2."""
    activate = xp.silu if efficient else xp.relu6
    # The filters, blocks, first stride and kernel side of each stage.
    stages = [(16, 1, 1, 3), (24, 2, 2, 3)]
    if efficient:
        stages += [(40, 2, 2, 5), (80, 3, 2, 3), (112, 3, 1, 5), (192, 4, 2, 5), (320, 1, 1, 3)]
    else:
        stages += [(32, 3, 2, 3), (64, 4, 2, 3), (96, 3, 1, 3), (160, 3, 2, 3), (320, 1, 1, 3)]
    x = activate(conv(xp, w, image, 32, 3, 2))
    for stage, (filters, blocks, first_stride, side) in enumerate(stages):
        for block in range(blocks):
            y = activate(conv(xp, w, x, 6 * x.shape[-1])) if stage else x
            wide = y.shape[-1]
            y = activate(conv(xp, w, y, wide, side, 1 if block else first_stride, wide))
            if efficient:
                squeezed = activate(dense(xp, w, y.mean((1, 2)), x.shape[-1] // 4))
                y = y * xp.sigmoid(dense(xp, w, squeezed, wide))[:, None, None]
            y = conv(xp, w, y, filters)
            x = x + y if block else y
    return dense(xp, w, activate(conv(xp, w, x, 1280)).mean((1, 2)), 1000)


def transformer_block(
    xp: Ops, w: Weights, x: Array, heads: int, attend: Callable[[Array, Array, Array], Array]
) -> Array:
    batch, length, width = x.shape
    parts = dense(xp, w, x, 3 * width).reshape(batch, length, 3, heads, -1)
    mixed = attend(parts[:, :, 0], parts[:, :, 1], parts[:, :, 2]).reshape(x.shape)
    x = layer_norm(xp, w, x + dense(xp, w, mixed, width))
    return layer_norm(xp, w, x + dense(xp, w, xp.gelu(dense(xp, w, x, 4 * width)), width))


def minilm(xp: Ops, w: Weights, ids: Array) -> Array:
    x = layer_norm(xp, w, xp.embed(w(30522, 384), ids) + w(ids.shape[1], 384))
    for _ in range(6):
        x = transformer_block(xp, w, x, 12, xp.attend)
    return x


def lstm(xp: Ops, w: Weights, sequence: Array) -> Array:
    return dense(xp, w, xp.lstm(w, sequence, units=256, depth=2)[:, -1], 10)


def recommender(xp: Ops, w: Weights, features: Array, ids: Array) -> Array:
    bottom = xp.relu(dense(xp, w, xp.relu(dense(xp, w, features, 256)), 32))
    rows = [xp.embed(w(20000, 32), ids[:, field]) for field in range(ids.shape[1])]
    stacked = xp.stack([bottom, *rows], 1)
    x = xp.concat([bottom, (stacked @ stacked.mT).reshape(ids.shape[0], -1)], 1)
    return dense(xp, w, xp.relu(dense(xp, w, xp.relu(dense(xp, w, x, 256)), 128)), 1)


def fusion_chain(xp: Ops, w: Weights, x: Array, residual: Array) -> Array:
    return xp.softmax(layer_norm(xp, w, xp.tanh_gelu(x) + residual), -1)


def small_mlp(xp: Ops, w: Weights, x: Array) -> Array:
    for _ in range(3):
        x = xp.relu(dense(xp, w, x, 64))
    return xp.softmax(dense(xp, w, x, 4), -1)


def token_losses(xp: Ops, w: Weights, ids: Array) -> Array:
    """What the training step differentiates the mean of."""
    x = xp.embed(w(VOCABULARY, 256), ids[:, :-1]) + w(ids.shape[1] - 1, 256)
    for _ in range(4):
        x = transformer_block(xp, w, x, 256 // HEAD_WIDTH, partial(xp.attend, causal=True))
    return xp.cross_entropy(dense(xp, w, x, VOCABULARY), ids[:, 1:])


def next_token(xp: Ops, w: Weights, token: Array, position: Array, caches: list[Array]) -> Array:
    """A step of the generation loop: the next token, its logit, and the new caches."""
    visible = (xp.arange(GENERATED_TOKENS) <= position).reshape(1, 1, 1, -1)
    stored: list[Array] = []

    def attend(q: Array, k: Array, v: Array) -> Array:
        for new in k, v:
            stored.append(xp.store(caches[len(stored)], position, new))
        return xp.attend(q, stored[-2], stored[-1], visible)

    x = xp.embed(w(VOCABULARY, 384), token) + xp.embed(w(GENERATED_TOKENS, 384), position)
    for _ in range(4):
        x = transformer_block(xp, w, x, 384 // HEAD_WIDTH, attend)
    logits = dense(xp, w, x, VOCABULARY)
    return logits.argmax(-1), logits.max(), stored


# For each model, the function of a peer that runs it, and its network.
NETWORKS: dict[str, tuple[str, Network]] = {
    "resnet50": ("infer", resnet50),
    "mobilenet_v2": ("infer", partial(inverted_residuals, efficient=False)),
    "efficientnet_b0": ("infer", partial(inverted_residuals, efficient=True)),
    "minilm": ("infer", minilm),
    "lstm": ("infer", lstm),
    "recommender": ("infer", recommender),
    "fusion_chain": ("infer", fusion_chain),
    "small_mlp": ("infer", small_mlp),
    "resnet50_batch32": ("infer", resnet50),
    "training_step": ("train", token_losses),
    "generation": ("generate", next_token),
}
