"""Ops on quantised integers, which are fed and fetched as plain ones."""

import pytest
import tensorflow as tf

from harness.compare import ROUNDED

raw = tf.raw_ops


def check_quantized(check, op, **arguments):
    """Integer arrays among the arguments are quantised ones."""

    def convert(x, to_plain):
        if not tf.is_tensor(x) or x.dtype.is_floating:
            return x
        return tf.bitcast(x, tf.as_dtype(x.dtype.name[1:] if to_plain else "q" + x.dtype.name))

    def apply(arguments):
        inputs = tf.nest.map_structure(lambda x: convert(x, False), arguments)
        return [convert(y, True) for y in getattr(raw, op)(**inputs)]

    apply.__name__ = op
    check.graph(apply, arguments, tolerance=ROUNDED)


def quantized(draw, names, shape, dtype="uint8"):
    """The integers, their least number and their greatest."""
    parts = [draw.tensor(dtype, shape, within=(-(2**22), 2**22))]
    parts += [draw.tensor(shape=[], within=ends) for ends in [(-9, -1), (1, 9)]]
    return dict(zip(names.split(), parts, strict=True))


@pytest.mark.draws(4)
def test_quantize(draw, check):
    x = draw.tensor(shape=draw.shape(1, 3, empty=0, limit=100))
    mode = draw.choice(["MIN_COMBINED", "MIN_FIRST", "SCALED"])
    axis = -1 if mode == "MIN_FIRST" else draw.integer(-1, x.ndim - 1)
    ends = [x.shape[axis]] if axis >= 0 else []
    check_quantized(
        check,
        "QuantizeV2",
        input=x,
        min_range=draw.tensor(shape=ends, within=(-2, 0.4)),
        max_range=draw.tensor(shape=ends, within=(0.5, 2)),
        T=draw.choice([tf.quint8, tf.qint8]),
        mode=mode,
        round_mode="HALF_TO_EVEN" if mode == "SCALED" and draw.chance() else "HALF_AWAY_FROM_ZERO",
        narrow_range=draw.chance(),
        axis=axis,
    )


@pytest.mark.parametrize("op", ["RequantizationRange", "Requantize", "QuantizeDownAndShrinkRange"])
def test_requantize(op, draw, check):
    arguments = quantized(draw, "input input_min input_max", [50], "int32")
    arguments["input"] *= 100
    if op != "RequantizationRange":
        arguments["out_type"] = tf.quint8
    if op == "Requantize":
        arguments |= {"requested_output_min": -1.5, "requested_output_max": 2.0}
    check_quantized(check, op, **arguments)


def test_mat_mul(draw, check):
    a, b = quantized(draw, "a min_a max_a", [7, 7]), quantized(draw, "b min_b max_b", [7, 7])
    check_quantized(
        check, "QuantizedMatMul", transpose_a=draw.chance(), transpose_b=draw.chance(), **a, **b
    )


def test_convolution(draw, check):
    check_quantized(
        check,
        "QuantizedConv2D",
        strides=[1, *[draw.integer(1, 2)] * 2, 1],
        padding=draw.choice(["SAME", "VALID"]),
        **quantized(draw, "input min_input max_input", [2, 6, 5, 3]),
        **quantized(draw, "filter min_filter max_filter", [3, 2, 3, 4]),
    )


def test_bias_add(draw, check):
    x = quantized(draw, "input min_input max_input", [3, 5])
    bias = quantized(draw, "bias min_bias max_bias", [5])
    check_quantized(check, "QuantizedBiasAdd", out_type=tf.qint32, **x, **bias)


@pytest.mark.parametrize("op", ["QuantizedRelu", "QuantizedRelu6"])
def test_relu(op, draw, check):
    check_quantized(check, op, **quantized(draw, "features min_features max_features", [40]))


@pytest.mark.parametrize("op", ["QuantizedAvgPool", "QuantizedMaxPool"])
def test_pool(op, draw, check):
    window = {
        "ksize": [1, 2, 3, 1],
        "strides": [1, 2, 1, 1],
        "padding": draw.choice(["SAME", "VALID"]),
    }
    check_quantized(
        check, op, **window, **quantized(draw, "input min_input max_input", [2, 5, 6, 3])
    )


def test_reshape(draw, check):
    x = quantized(draw, "tensor input_min input_max", [2, 6])
    check_quantized(check, "QuantizedReshape", shape=[-1, 3], **x)


def test_concat(draw, check):
    parts = [quantized(draw, "values input_mins input_maxes", [2, 3]) for _ in range(3)]
    lists = {name: [part[name] for part in parts] for name in parts[0]}
    check_quantized(check, "QuantizedConcat", concat_dim=draw.integer(0, 1), **lists)
