"""Graphs that are large enough for Winograd's transform, bands and transposed tiles."""

import numpy as np
import pytest
import tensorflow as tf

from harness.compare import COMPOUNDED, SUMMED


def weights(draw, *shape, constant=0.7):
    return draw.operand(draw.tensor(shape=shape, scale=np.prod(shape[:-1]) ** -0.5), constant)


@pytest.mark.draws(6)
def test_winograd(draw, check):
    batch, depth, outputs = draw.integer(1, 3), draw.integer(48, 140), draw.integer(48, 140)
    image = draw.tensor(shape=[batch, draw.integer(7, 38), draw.integer(7, 38), depth])
    padding = draw.choice(["SAME", "VALID", [[0, 0], [2, 0], [1, 3], [0, 0]]])
    ending = draw.choice(["plain", "residual", "concat", "again", "pool"])

    def convolve(x, first, second, bias):
        y = tf.nn.conv2d(x, first, 1, padding) + bias
        if ending == "residual":
            return tf.nn.relu(tf.nn.conv2d(y, second, 1, "SAME") + y)
        if ending == "concat":
            return tf.concat([tf.nn.conv2d(y, second, 1, "SAME"), y], -1)
        if ending == "again":
            return tf.nn.conv2d(y, second, 1, "VALID")
        return tf.nn.max_pool2d(y, 3, 2, "SAME") if ending == "pool" else y

    filters = weights(draw, 3, 3, depth, outputs), weights(draw, 3, 3, outputs, outputs)
    check.graph(convolve, image, *filters, draw.tensor(shape=[outputs]), tolerance=SUMMED)


@pytest.mark.draws(2)
def test_winograd_gradient(draw, check):
    padding, depth = draw.choice(["SAME", "VALID"]), draw.integer(48, 100)
    sizes = [draw.integer(2, 4), draw.integer(14, 30), draw.integer(14, 30), depth]
    trim = 2 * (padding == "VALID")
    gradient = draw.tensor(shape=[sizes[0], sizes[1] - trim, sizes[2] - trim, 64])
    check.graph(
        lambda dy, w: tf.nn.conv2d_transpose(dy, w, sizes, 1, padding),
        gradient,
        weights(draw, 3, 3, depth, 64),
        tolerance=SUMMED,
    )


@pytest.mark.draws(6)
def test_banded_windows(draw, check):
    height, width = draw.choice([48, 57, 64, 72, 97]), draw.integer(40, 90)
    wide, taps, stride = draw.integer(70, 150), draw.choice([2, 3, 5]), draw.integer(1, 2)
    padding, dilation = draw.choice(["SAME", "VALID"]), draw.integer(1, 3 - stride)
    pools = draw.chance()

    def block(x, expand, depthwise, project):
        y = tf.nn.relu6(tf.nn.conv2d(x, expand, 1, "SAME"))
        if pools:
            y = tf.nn.max_pool2d(y, 3, 1, "SAME")
        y = tf.raw_ops.DepthwiseConv2dNative(
            input=y, filter=depthwise, strides=[1, stride, stride, 1], padding=padding
        )
        return tf.nn.conv2d(y * tf.sigmoid(y), project, 1, "SAME", dilations=dilation)

    check.graph(
        block,
        draw.tensor(shape=[draw.integer(1, 2), height, width, 12]),
        weights(draw, 1, 1, 12, wide),
        weights(draw, taps, taps, wide, 1),
        weights(draw, draw.choice([1, 3]), 1, wide, 20),
        tolerance=COMPOUNDED,
    )


@pytest.mark.draws(3)
def test_banded_attention(draw, check):
    batch, heads, depth = draw.integer(1, 2), draw.integer(1, 7), draw.integer(8, 40)
    queries, keys = draw.choice([160, 211, 384]), draw.integer(150, 500)

    def attend(q, k, v, mask):
        scores = tf.einsum("bqhd,bkhd->bhqk", q, k) * depth**-0.5 + mask
        return tf.einsum("bhqk,bkhd->bqhd", tf.nn.softmax(scores), v)

    q, k, v = (draw.tensor(shape=[batch, n, heads, depth]) for n in (queries, keys, keys))
    check.graph(attend, q, k, v, draw.tensor(shape=[queries, keys]), tolerance=COMPOUNDED)


@pytest.mark.draws(4)
def test_transposed_tiles(draw, check):
    dtype = draw.choice([np.float32, np.float64, np.int32, np.int64, np.complex64])
    x = draw.tensor(dtype, [draw.integer(1, 3), draw.integer(7, 70), draw.integer(7, 70)])
    margins = [[0, 0], [0, 0], [draw.integer(0, 9), draw.integer(0, 9)]]
    check.graph(lambda x: tf.pad(tf.transpose(x, [0, 2, 1]), margins), x)


@pytest.mark.draws(2)
def test_steps_of_a_loop_that_ends_early(draw, check):
    steps = draw.integer(2, 20)

    def recur(sequence, kernel, count):
        def step(i, state):
            return i + 1, tf.tanh(state + sequence[i] @ kernel)

        return tf.while_loop(lambda i, _: i < count, step, (0, tf.zeros([3, 9])))[1]

    count = np.array(draw.integer(0, steps), np.int32)
    sequence = draw.tensor(shape=[steps, 3, 7])
    check.graph(recur, sequence, weights(draw, 7, 9), count, tolerance=COMPOUNDED)
