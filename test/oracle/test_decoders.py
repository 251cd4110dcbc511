"""Loops that carry a cache, and graphs that use only part of what they compute."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from harness.compare import COMPOUNDED


def attend(query, keys, values):
    return tf.nn.softmax(tf.matmul(query, keys, transpose_b=True) / 4) @ values


def repeat(count, body, *state):
    shapes = [tf.TensorShape([None] * len(each.shape)) for each in state]
    return tf.while_loop(
        lambda i, *_: i < count,
        lambda i, *values: [i + 1, *body(i, *values)],
        [tf.constant(0), *state],
        shape_invariants=[tf.TensorShape([]), *shapes],
    )[1:]


@pytest.mark.draws(6)
def test_growing_cache(draw, check):
    batch, heads, width = draw.integer(1, 2), draw.integer(1, 3), draw.choice([3, 16, 20])
    length, new = draw.integer(0, 5), draw.integer(1, 2)
    twist = draw.choice(["none", "none", "reads old", "prepends", "swaps", "slides", "scales"])

    def step(_, x, cache):
        keys, values = tf.unstack(cache, 2)
        keys = tf.concat([tf.tanh(x), keys] if twist == "prepends" else [keys, tf.tanh(x)], 2)
        values = tf.concat([values / 2 if twist == "scales" else values, tf.cos(x)], 2)
        x = attend(x, keys, values)
        if twist == "reads old":
            x += tf.reduce_sum(cache) / 16
        cache = tf.stack([values, keys] if twist == "swaps" else [keys, values])
        return x, cache[:, :, :, new:] if twist == "slides" else cache

    check.graph(
        lambda count, x, cache: (*repeat(count, step, x, cache), cache),
        np.array(draw.integer(0, 9), np.int32),
        draw.tensor(shape=[batch, heads, new, width]),
        draw.tensor(shape=[2, batch, heads, length, width]),
        tolerance=COMPOUNDED,
    )


@pytest.mark.draws(3)
def test_growing_along_any_axis(draw, check):
    shape = draw.shape(min_rank=1, max_rank=3, empty=0, limit=200)
    axis = draw.integer(0, len(shape) - 1)

    def step(_, made):
        last = made[(slice(None),) * axis + (slice(-1, None),)]
        return [tf.concat([made, tf.sin(last) + tf.reduce_mean(made)], axis)]

    count, x = np.array(draw.integer(0, 20), np.int32), draw.tensor(shape=shape)
    check.graph(lambda count, x: repeat(count, step, x), count, x, tolerance=COMPOUNDED)


@pytest.mark.draws(4)
def test_cache_of_fixed_size(draw, check):
    batch, heads, width = draw.integer(1, 2), draw.integer(1, 3), draw.choice([3, 16, 20])
    stacks, drops_first = draw.chance(), draw.chance(0.25)

    def store(i, longer):
        start = [0] * (len(longer.shape) - 2) + [i, 0]
        kept = longer[..., 1:, :] if drops_first else longer[..., :-1, :]
        return xla.dynamic_update_slice(kept, longer[..., -1:, :], start)

    def step(i, x, cache):
        keys, values = tf.concat([cache[0], tf.tanh(x)], 2), tf.concat([cache[1], tf.cos(x)], 2)
        if stacks:
            return attend(x, keys, values), store(i, tf.stack([keys, values]))
        return attend(x, keys, values), tf.stack([store(i, keys), store(i, values)])

    check.graph(
        lambda count, x, cache: (*repeat(count, step, x, cache), cache),
        np.array(draw.integer(0, 9), np.int32),
        draw.tensor(shape=[batch, heads, 1, width]),
        draw.tensor(shape=[2, batch, heads, draw.integer(1, 12), width]),
        tolerance=COMPOUNDED,
    )


@pytest.mark.draws(3)
def test_work_that_no_step_changes(draw, check):
    length, width = draw.integer(1, 40), draw.choice([5, 32])
    count = draw.integer(0, 4)
    # Only a loop that never runs may name a row that is not there.
    row = draw.integer(0, length - 1) if count else length + 1000_000

    def decode(count, row, x, memory, w):
        def step(_, x):
            return [attend(x, memory @ w, tf.tanh(memory)) + tf.exp(memory[row] / 4)]

        return repeat(count, step, x)

    shapes = [1, width], [length, width], [width, width]
    tensors = (draw.tensor(shape=shape, within=(-1, 1)) for shape in shapes)
    check.graph(
        decode, np.array(count, np.int32), np.array(row, np.int32), *tensors, tolerance=COMPOUNDED
    )


@pytest.mark.draws(5)
def test_only_some_tokens_are_read(draw, check):
    batch, length, width = draw.integer(1, 3), draw.integer(4, 30), draw.choice([6, 32])
    wanted = draw.choice([0, -1, slice(1, 3), slice(1, None, 3), slice(None, None, -2)])
    also_last = draw.chance(0.25)

    def encode(x, w):
        y = x + tf.tensordot(attend(tf.tensordot(x, w, 1), x, x), w, 1)
        mean, variance = tf.nn.moments(y, [-1], keepdims=True)
        y = (y - mean) * tf.math.rsqrt(variance + 0.1)
        return y[:, wanted] + (tf.reduce_sum(y[:, -1]) if also_last else 0)

    x, w = draw.tensor(shape=[batch, length, width]), draw.tensor(shape=[width, width], scale=0.2)
    check.graph(encode, x, draw.operand(w), tolerance=COMPOUNDED)


@pytest.mark.draws(4)
def test_only_some_pixels_are_read(draw, check):
    stride, before, depth = draw.integer(2, 3), draw.integer(0, 2), draw.choice([3, 16])
    padding = [[0, 0], [before, draw.integer(0, 2)], [draw.integer(0, 2), 1], [0, 0]]

    def block(x, first, second):
        y = tf.nn.relu(tf.nn.conv2d(x, first, 1, "SAME") + x)
        return [tf.nn.conv2d(y, w, stride, padding) for w in (second, second * 2)]

    image = draw.tensor(shape=[2, draw.integer(3, 17), draw.integer(3, 17), depth])
    filters = (draw.tensor(shape=[k, k, depth, depth], scale=0.2) for k in (3, 1))
    check.graph(block, image, *filters, tolerance=COMPOUNDED)
