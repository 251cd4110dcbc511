"""NaN, infinity, and numbers and sizes that are very large."""

import numpy as np
import pytest

import tfkiln as tf


def direct_convolution(image, weights):
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(image.astype(float), [(0, 0), (1, 1), (1, 1), (0, 0)]), (3, 3), (1, 2)
    )
    with np.errstate(invalid="ignore"):
        return np.einsum("nyxcij,ijco->nyxo", windows, weights.astype(float))


@pytest.mark.parametrize("side", [28, 27])
@pytest.mark.parametrize("operand", ["image", "weights"])
def test_an_extreme_number_reaches_only_the_windows_that_hold_it(operand, side):
    """The shapes are those for which Winograd's transform is chosen."""
    random = np.random.default_rng(0)
    convolve = tf.function(lambda x, w: tf.nn.conv2d(x, w, 1, "SAME") + 1)
    for extreme in 0.5, np.nan, np.inf, -np.inf, -1e30, 0.25:
        image = random.random((2, side, side, 64), np.float32)
        weights = random.random((3, 3, 64, 64), np.float32)
        if operand == "image":
            image[1, side - 1, 9, 63] = extreme
        else:
            weights[0, 2, 5, 7] = extreme
        result = convolve(tf.constant(image), tf.constant(weights)).numpy()
        np.testing.assert_allclose(result, direct_convolution(image, weights) + 1, rtol=1e-4)


@pytest.mark.parametrize("taps, stride", [(3, 1), (3, 2), (4, 2), (1, 2)])
@pytest.mark.parametrize("side, channels", [(6, 2), (28, 64)])
def test_an_extreme_weight_reaches_only_the_inputs_that_it_multiplies(side, channels, taps, stride):
    random = np.random.default_rng(0)
    out = side // stride
    before = max((out - 1) * stride + taps - side, 0) // 2
    spread = tf.function(
        lambda dy, w: tf.nn.conv2d_transpose(dy, w, [2, side, side, channels], stride) * 2
    )
    for extreme in 0.5, np.nan, np.inf, 0.25:
        dy = random.random((2, out, out, channels), np.float32) + 1
        weights = random.random((taps, taps, channels, channels), np.float32)
        weights[0, taps - 1, 1, 0] = extreme
        dx = np.zeros((2, side + taps, side + taps, channels))
        for i, j in np.ndindex(taps, taps):
            dx[:, i : i + side : stride, j : j + side : stride] += np.einsum(
                "nyxo,co->nyxc", dy, weights[i, j]
            )
        np.testing.assert_allclose(
            spread(tf.constant(dy), tf.constant(weights)).numpy(),
            dx[:, before : before + side, before : before + side] * 2,
            rtol=1e-4,
        )


def test_max_pool_passes_over_nan():
    windows = np.float32([[1, np.nan, 3, 2], [np.nan, 1, 3, 2], [np.nan] * 4, [-np.inf] * 4])
    lowest = np.finfo(np.float32).min
    pooled = tf.nn.max_pool2d(windows.reshape(4, 2, 2, 1), 2, 2, "VALID")
    assert pooled.numpy().ravel().tolist() == [3, 3, lowest, lowest]


def test_a_size_that_int32_cannot_hold_is_an_error():
    x = tf.zeros(np.int64([2**31 + 5, 0]))
    assert tf.shape(x, out_type=tf.int64).numpy().tolist() == [2**31 + 5, 0]
    with pytest.raises(tf.errors.InvalidArgumentError, match="int32 cannot hold"):
        tf.shape(x).numpy()


def test_so_is_such_a_number_of_elements():
    size = tf.function(lambda x: tf.size(tf.broadcast_to(x, [2**16, 2**16])))
    with pytest.raises(ValueError, match="int32 cannot hold"):
        size(tf.constant(1.0)).numpy()
