"""Convolution, pooling and other ops that slide a window."""

import math

import numpy as np
import pytest
import tensorflow as tf

from harness import dtypes
from harness.compare import EXACT, SUMMED
from harness.references import widened
from harness.windows import check_either_layout, steps, stride_attribute, windowed_image


def check_convolution(draw, check, op, channels, filter_channels, strides, dilations, paddings):
    dtype = draw.dtype(op, among=dtypes.FLOATS)
    window = [draw.choice([1, 2, 3, 3, 5]) for _ in strides]
    if draw.chance():
        window = window[:1] * len(window)
    extents = [(size - 1) * dilation + 1 for size, dilation in zip(window, dilations, strict=True)]
    image, arguments = windowed_image(draw, dtype, channels, extents, paddings)
    check_either_layout(
        draw,
        check,
        op,
        SUMMED.scaled(math.sqrt(math.prod(window))),
        "input",
        input=image,
        filter=draw.operand(draw.tensor(dtype, [*window, *filter_channels])),
        strides=stride_attribute(strides, extents, arguments["padding"]),
        dilations=[1, *dilations, 1],
        **arguments,
    )


@pytest.mark.draws(8)
def test_conv_2d(draw, check):
    groups = draw.choice([1, 1, 1, 1, 2, 3])
    inputs, outputs = (draw.choice([1, 2, 3, 7, 16, 17, 33, 64]) for _ in "io")
    check_convolution(
        draw,
        check,
        "Conv2D",
        channels=groups * inputs,
        filter_channels=[inputs, groups * outputs],
        strides=steps(draw, 2, 0.5),
        dilations=steps(draw, 2, 0.25),
        paddings=["SAME", "VALID", "EXPLICIT"],
    )


@pytest.mark.draws(2)
def test_conv_3d(draw, check):
    inputs, outputs = (draw.choice([1, 3, 8, 17]) for _ in "io")
    check_convolution(
        draw,
        check,
        "Conv3D",
        channels=inputs,
        filter_channels=[inputs, outputs],
        strides=steps(draw, 3, 0.5),
        dilations=[1, 1, 1],
        paddings=["SAME", "VALID"],
    )


@pytest.mark.draws(4)
def test_depthwise_conv_2d(draw, check):
    channels = draw.size(empty=0)
    check_convolution(
        draw,
        check,
        "DepthwiseConv2dNative",
        channels=channels,
        filter_channels=[channels, draw.choice([1, 1, 2, 3])],
        strides=steps(draw, 1, 0.5) * 2,
        dilations=[1, 1],
        paddings=["SAME", "VALID", "EXPLICIT"],
    )


@pytest.mark.draws(2)
@pytest.mark.parametrize("op", ["MaxPool", "AvgPool", "MaxPool3D", "AvgPool3D"])
def test_pool(op, draw, check):
    window = draw.integers(3 if op.endswith("3D") else 2, 1, 4)
    paddings = ["SAME", "VALID", "EXPLICIT"] if op == "MaxPool" else ["SAME", "VALID"]
    x, arguments = windowed_image(draw, draw.dtype(op), draw.size(empty=0), window, paddings)
    image = "value" if op == "AvgPool" else "input"
    arguments |= {image: x, "ksize": [1, *window, 1]}
    strides = steps(draw, len(window), 0.7)
    arguments["strides"] = stride_attribute(strides, window, arguments["padding"])
    tolerance = EXACT if op.startswith("Max") else SUMMED
    check_either_layout(draw, check, op, tolerance, image, **arguments)


def test_conv(draw, check):
    window = draw.integers(draw.integer(2, 3), 1, 3)
    image, arguments = windowed_image(draw, dtypes.FLOAT32, 3, window, ["SAME", "VALID"])
    batch = draw.integers(draw.integer(1, 3), 1, 3)
    check.op(
        "Conv",
        SUMMED,
        input=draw.tensor(shape=[*batch, *image.shape[1:]]),
        filter=draw.tensor(shape=[*window, 3, draw.size(empty=0)]),
        strides=stride_attribute(steps(draw, len(window), 0.5), window, arguments["padding"]),
        batch_dims=len(batch),
        **arguments,
    )


def test_max_pool_v2(draw, check):
    x, arguments = pooling(draw, "MaxPoolV2", ["SAME", "VALID"])
    for name in ("ksize", "strides"):
        arguments[name] = draw.indices(arguments[name], dtypes.INT32)
    check.op("MaxPoolV2", input=x, **arguments)


def pooling(draw, op, paddings, rank=2):
    """An image with many equal elements, and the attributes that pool it."""
    window = draw.integers(rank, 1, 4)
    x, arguments = windowed_image(draw, draw.dtype(op), draw.size(empty=0), window, paddings)
    if "explicit_paddings" in arguments:
        arguments["explicit_paddings"] = tf.nest.flatten(arguments["explicit_paddings"])
    strides = stride_attribute(steps(draw, rank, 0.7), window, arguments["padding"])
    if "Argmax" in op and not len(x):
        # TensorFlow's kernel refuses an empty batch.
        x = draw.tensor(x.dtype, [1, *x.shape[1:]])
    return draw.sprinkle(x, [1, 2]), {"ksize": [1, *window, 1], "strides": strides, **arguments}


def test_max_pool_with_argmax(draw, check):
    x, arguments = pooling(draw, "MaxPoolWithArgmax", ["SAME", "VALID"])
    check.op("MaxPoolWithArgmax", input=x, include_batch_in_index=draw.chance(), **arguments)


def test_max_pool_gradient_with_argmax(draw, check):
    op = "MaxPoolGradWithArgmax"
    x, arguments = pooling(draw, op, ["SAME", "VALID"])
    arguments |= {"input": x, "include_batch_in_index": draw.chance()}
    argmax = tf.raw_ops.MaxPoolWithArgmax(**arguments | {"input": tf.constant(x)}).argmax.numpy()
    dy = draw.tensor(x.dtype, argmax.shape)
    check.op(op, SUMMED, reference=widened(op), grad=dy, argmax=argmax, **arguments)


@pytest.mark.parametrize("op", ["MaxPoolGrad", "MaxPoolGradV2", "MaxPool3DGrad"])
def test_max_pool_gradient(op, draw, check):
    volume = op == "MaxPool3DGrad"
    x, arguments = pooling(draw, op, ["SAME", "VALID"], rank=3 if volume else 2)
    pool, exact = (tf.raw_ops.MaxPool3D, "float32") if volume else (tf.raw_ops.MaxPool, "float64")
    y = pool(input=tf.constant(x.astype(exact)), **arguments).numpy().astype(x.dtype)
    dy = draw.tensor(x.dtype, y.shape)
    check.op(op, SUMMED, reference=widened(op), orig_input=x, orig_output=y, grad=dy, **arguments)


@pytest.mark.parametrize("op", ["AvgPoolGrad", "AvgPool3DGrad"])
def test_average_pool_gradient(op, draw, check):
    x, arguments = pooling(draw, op, ["SAME", "VALID"], rank=3 if "3D" in op else 2)
    pool = tf.raw_ops.AvgPool3D if "3D" in op else tf.raw_ops.MaxPool
    dy = draw.tensor(x.dtype, pool(input=x.astype("float32"), **arguments).shape)
    shape = draw.indices(x.shape, dtypes.INT32)
    check.op(op, SUMMED, reference=widened(op), orig_input_shape=shape, grad=dy, **arguments)


CONVOLUTION_GRADIENTS = {
    "Conv2DBackpropInput": "Conv2D",
    "Conv2DBackpropFilter": "Conv2D",
    "Conv3DBackpropInputV2": "Conv3D",
    "Conv3DBackpropFilterV2": "Conv3D",
    "DepthwiseConv2dNativeBackpropInput": "DepthwiseConv2dNative",
    "DepthwiseConv2dNativeBackpropFilter": "DepthwiseConv2dNative",
}


@pytest.mark.draws(2)
@pytest.mark.parametrize("op", CONVOLUTION_GRADIENTS)
def test_convolution_gradient(op, draw, check):
    forward = CONVOLUTION_GRADIENTS[op]
    window = draw.integers(3 if forward == "Conv3D" else 2, 1, 4)
    strides = steps(draw, 1, 0.6) * 2 if "Depthwise" in op else steps(draw, len(window), 0.6)
    dilations = steps(draw, len(window), 0.3 if forward == "Conv2D" else 0)
    extents = [(size - 1) * dilation + 1 for size, dilation in zip(window, dilations, strict=True)]
    paddings = ["SAME", "VALID"] if forward == "Conv3D" else ["SAME", "VALID", "EXPLICIT"]
    inputs, outputs = (draw.choice([1, 3, 8, 17]) for _ in "io")
    groups = draw.choice([1, 1, 2]) if forward == "Conv2D" else 1
    dtype = draw.dtype(op, among=dtypes.FLOATS)
    x, arguments = windowed_image(draw, dtype, groups * inputs, extents, paddings)
    w = draw.tensor(dtype, [*window, inputs, groups * outputs])
    if "explicit_paddings" in arguments:
        arguments["explicit_paddings"] = tf.nest.flatten(arguments["explicit_paddings"])
    arguments["strides"] = stride_attribute(strides, extents, arguments["padding"])
    arguments["dilations"] = [1, *dilations, 1]
    y = widened(forward)(input=tf.constant(x), filter=tf.constant(w), **arguments)
    if "Input" in op:
        arguments |= {"input_sizes": draw.indices(x.shape, dtypes.INT32), "filter": draw.operand(w)}
    else:
        arguments |= {"input": x, "filter_sizes": draw.indices(w.shape, dtypes.INT32)}
    dy = draw.tensor(dtype, y.shape)
    reference = widened(through_dense_filter(op, groups) if forward == "Conv2D" else op)
    check.op(op, SUMMED, reference=reference, out_backprop=dy, **arguments)


def through_dense_filter(op, groups):
    """TensorFlow's CPU gradients lack dilations and groups, which zeros in the filter stand for."""

    def reference(dilations, filter=None, filter_sizes=None, **arguments):
        rows, columns, inputs, outputs = filter_sizes.numpy() if filter is None else filter.shape
        y, x, i, o = np.indices([rows, columns, inputs, outputs])
        places = [y * dilations[1], x * dilations[2], o * groups // outputs * inputs + i, o]
        shape = [int(place.max()) + 1 for place in places]
        places = np.stack(places, axis=-1)
        function = getattr(tf.raw_ops, op)
        if filter is None:
            return tf.gather_nd(function(filter_sizes=shape, **arguments), places)
        return function(filter=tf.scatter_nd(places, filter, shape), **arguments)

    return reference


@pytest.mark.parametrize("op", ["Dilation2D", "ExtractImagePatches", "ExtractVolumePatches"])
def test_patches(op, draw, check):
    window = draw.integers(3 if "Volume" in op else 2, 1, 3)
    rates = steps(draw, len(window), 0 if "Volume" in op else 0.5)
    extents = [(size - 1) * rate + 1 for size, rate in zip(window, rates, strict=True)]
    x, arguments = windowed_image(
        draw, draw.dtype(op), draw.size(empty=0), extents, ["SAME", "VALID"]
    )
    arguments["strides"] = stride_attribute(
        steps(draw, len(window), 0.5), extents, arguments["padding"]
    )
    arguments["images" if "Image" in op else "input"] = x
    if "Volume" not in op:
        arguments["rates"] = [1, *rates, 1]
    if op == "Dilation2D":
        arguments["filter"] = draw.tensor(x.dtype, [*window, x.shape[-1]])
    else:
        arguments["ksizes"] = [1, *window, 1]
    check.op(op, **arguments)


@pytest.mark.parametrize("op", ["conv2d", "avg_pool2d", "max_pool2d"])
def test_channels_first_gradients(op, draw, check):
    window, strides = draw.integers(2, 1, 3), steps(draw, 2, 0.6)
    x, arguments = windowed_image(draw, dtypes.FLOAT32, 3, window, ["SAME", "VALID"])

    def gradients(x, w, data_format="NCHW"):
        with tf.GradientTape() as tape:
            tape.watch([x, w])
            image = tf.transpose(x, [0, 3, 1, 2]) if data_format == "NCHW" else x
            kernel = w if op == "conv2d" else window
            y = getattr(tf.nn, op)(image, kernel, strides, data_format=data_format, **arguments)
            loss = tf.nn.l2_loss(y)
        return tape.gradient(loss, [x, w] if op == "conv2d" else x)

    w = draw.tensor(shape=[*window, 3, 5])
    check.graph(gradients, x, w, tolerance=SUMMED, reference=lambda x, w: gradients(x, w, "NHWC"))


@pytest.mark.parametrize("window", [[1, 2, 2, 1], [1, 1, 1, 2]])
def test_max_pool_of_what_is_not_finite(window, draw, check):
    values = np.array([np.nan, np.nan, -np.inf, -np.inf, np.inf, 1, -2])
    x = values[draw.tensor(np.int32, [2, 9, 9, 4], within=(0, 6))].astype(np.float32)
    padding = "SAME" if window[1] > 1 else "VALID"
    check.op("MaxPool", input=x, ksize=window, strides=window, padding=padding)


@pytest.mark.parametrize("op", ["Dilation2DBackpropInput", "Dilation2DBackpropFilter"])
def test_dilation_gradient(op, draw, check):
    x, taps = draw.tensor(shape=[2, 7, 8, 3]), draw.tensor(shape=[*draw.integers(2, 1, 3), 3])
    strides, rates = ([1, *draw.integers(2, 1, 2), 1] for _ in range(2))
    window = {"strides": strides, "rates": rates, "padding": draw.choice(["SAME", "VALID"])}
    dy = draw.tensor(shape=tf.raw_ops.Dilation2D(input=x, filter=taps, **window).shape)
    check.op(op, SUMMED, input=x, filter=taps, out_backprop=dy, **window)


@pytest.mark.draws(2)
@pytest.mark.parametrize("op", ["FractionalAvgPool", "FractionalMaxPool"])
def test_fractional_pool(op, draw, check):
    options = {
        "pooling_ratio": [1, draw.choice([1, 1.4, 2.7]), draw.choice([1.1, 2]), 1],
        "pseudo_random": draw.chance(),
        "overlapping": draw.chance(),
        "deterministic": True,
        "seed": draw.integer(1, 99),
        "seed2": draw.integer(0, 99),
    }

    shape = [2, *draw.integers(2, 4, 14), 3]

    def with_gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            results = getattr(tf.raw_ops, op)(value=tf.ensure_shape(x, shape), **options)
        return *results, tape.gradient(results[0], x, tf.sin(results[0]))

    check.graph(with_gradient, draw.tensor(shape=shape), tolerance=SUMMED)
