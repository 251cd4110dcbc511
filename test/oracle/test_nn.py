"""Activations, losses and normalisation."""

import numpy as np
import pytest
import tensorflow as tf

from harness import dtypes
from harness.compare import EXACT, ROUNDED, SUMMED, Tolerance
from harness.references import widened
from harness.windows import check_either_layout

ACTIVATIONS = {
    "Relu": EXACT,
    "Relu6": EXACT,
    "Elu": ROUNDED,
    "Selu": ROUNDED,
    "Softplus": ROUNDED,
    "Softsign": ROUNDED,
}


@pytest.mark.parametrize("op", ACTIVATIONS)
def test_activation(op, draw, check):
    x = draw.tensor(draw.dtype(op), scale=5, special=draw.chance())
    if op in ("Elu", "Selu"):
        # TensorFlow subtracts one from an exponential, which loses the results near zero.
        x[(x < 0) & (x > -0.25)] = -0.25
    check.op(op, ACTIVATIONS[op], reference=widened(op), features=x)


def test_leaky_relu(draw, check):
    x = draw.tensor(draw.dtype("LeakyRelu"), special=draw.chance())
    check.op("LeakyRelu", ROUNDED, features=x, alpha=draw.choice([0.2, 0.01, 0.0, 1.5, -0.5]))


@pytest.mark.draws(2)
@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
def test_softmax(op, draw, check):
    x = draw.tensor(draw.dtype(op), draw.shape(min_rank=1), scale=draw.choice([1, 5, 100]))
    if draw.chance(0.3):
        x = draw.sprinkle(x, [-np.inf], share=0.2)
    tolerance = Tolerance(64, 4, scale=1.0 if op == "LogSoftmax" else None)
    check.op(op, tolerance, reference=widened(op), logits=x)


def test_bias_add(draw, check):
    x = draw.tensor(draw.dtype("BiasAdd"), draw.shape(2, 5))
    bias = draw.operand(draw.tensor(x.dtype, x.shape[-1:]))
    check_either_layout(draw, check, "BiasAdd", EXACT, "value", value=x, bias=bias)


@pytest.mark.parametrize("op", ["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"])
def test_batch_norm(op, draw, check):
    training = draw.chance(0.3)
    dtype = dtypes.FLOAT32 if training else draw.dtype(op)
    x = draw.tensor(dtype, [draw.integer(2, 3), *draw.shape(3, 3, empty=0, limit=10_000)])
    parameters = {
        name: draw.operand(draw.tensor(shape=x.shape[-1:], within=within))
        for name, within in [
            ("scale", (-2, 2)),
            ("offset", (-1, 1)),
            ("mean", (-1, 1)),
            ("variance", (0.1, 2)),
        ]
    }
    arguments = {"epsilon": draw.choice([1e-3, 1e-2]), "is_training": training}
    if training:
        arguments["exponential_avg_factor"] = draw.choice([1.0, 0.1])
    if draw.chance(0.3):
        x, arguments["data_format"] = x.transpose(0, 3, 1, 2).copy(), "NCHW"

    def batch_norm(x, parameters, arguments):
        # The later results are scratch space for the gradient.
        return getattr(tf.raw_ops, op)(x=x, **parameters, **arguments)[: 3 if training else 1]

    check.graph(batch_norm, x, parameters, arguments, tolerance=Tolerance(128, 4, scale=1.0))


@pytest.mark.parametrize(
    "op",
    [
        "ReluGrad",
        "Relu6Grad",
        "LeakyReluGrad",
        "EluGrad",
        "SeluGrad",
        "SoftplusGrad",
        "SoftsignGrad",
    ],
)
def test_activation_gradient(op, draw, check):
    dy = draw.tensor(draw.dtype(op))
    x = draw.sprinkle(draw.tensor(dy.dtype, dy.shape, scale=4), [0, 6], share=0.1)
    arguments = {"outputs" if op in ("EluGrad", "SeluGrad") else "features": x}
    if op == "LeakyReluGrad":
        arguments["alpha"] = draw.choice([0.2, 1.5, -0.5])
    check.op(op, SUMMED, reference=widened(op), gradients=dy, **arguments)


def test_cross_entropy(draw, check):
    op = "SoftmaxCrossEntropyWithLogits"
    logits = draw.tensor(draw.dtype(op), draw.shape(2, 2, empty=0), scale=draw.choice([1, 30]))
    labels = draw.tensor(logits.dtype, draw.broadcastable(logits.shape), within=(0, 1))
    check.op(op, SUMMED, reference=widened(op), features=logits, labels=labels)


def test_sparse_cross_entropy(draw, check):
    op = "SparseSoftmaxCrossEntropyWithLogits"
    rows, classes = draw.shape(2, 2, empty=0)
    logits = draw.tensor(draw.dtype(op), [rows, classes], scale=draw.choice([1, 30]))
    labels = draw.tensor(draw.index_dtype(), [rows], within=(0, classes - 1))
    if invalid := draw.chance(0.15):
        labels[-1] = draw.choice([-1, classes])
    check.op(op, SUMMED, reference=widened(op), invalid=invalid, features=logits, labels=labels)


def test_l2_loss(draw, check):
    check.op("L2Loss", SUMMED, reference=widened("L2Loss"), t=draw.tensor(draw.dtype("L2Loss")))


@pytest.mark.parametrize("op", ["InTopK", "InTopKV2"])
def test_in_top_k(op, draw, check):
    rows, classes = draw.shape(2, 2, empty=0)
    scores = draw.tensor(shape=[rows, classes], scale=3).round()
    scores = draw.sprinkle(scores, [np.nan, np.inf, -np.inf], share=0.2 / classes)
    targets = draw.tensor(draw.index_dtype(), [rows], within=(-1, classes))
    k = draw.integer(0, classes + 2)
    if op == "InTopKV2":
        k = draw.indices(k, targets.dtype)
    check.op(op, predictions=scores, targets=targets, k=k)


def test_bias_add_v1(draw, check):
    x = draw.tensor(draw.dtype("BiasAddV1"), draw.shape(2, 5))
    check.op("BiasAddV1", value=x, bias=draw.tensor(x.dtype, x.shape[-1:]))


def test_bias_add_gradient(draw, check):
    op = "BiasAddGrad"
    dy = draw.tensor(draw.dtype(op), draw.shape(2, 5))
    data_format = draw.choice(["NHWC", "NCHW"]) if dy.ndim > 2 else "NHWC"
    check.op(op, SUMMED, reference=widened(op), out_backprop=dy, data_format=data_format)


@pytest.mark.parametrize(
    "op", ["FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3"]
)
def test_batch_norm_gradient(op, draw, check):
    x = draw.tensor(shape=[draw.integer(2, 3), *draw.shape(3, 3, empty=0, limit=10_000)])
    training = draw.chance()
    data_format = draw.choice(["NHWC", "NCHW"]) if training else "NHWC"
    channels = [x.shape[data_format.index("C")]]
    arguments = {
        "y_backprop": draw.tensor(shape=x.shape),
        "x": x,
        "scale": draw.tensor(shape=channels),
        "reserve_space_1": draw.tensor(shape=channels, scale=0.2),
        "reserve_space_2": draw.tensor(shape=channels, within=(0.5, 2)),
    }
    if op.endswith("V3"):
        arguments["reserve_space_3"] = np.zeros([], np.float32)
    tolerance = Tolerance(128, 4, scale=1.0)
    check.op(op, tolerance, is_training=training, data_format=data_format, **arguments)


@pytest.mark.parametrize("op", ["LRN", "LRNGrad"])
def test_local_response_normalisation(op, draw, check):
    x = draw.tensor(draw.dtype(op), draw.shape(4, 4, empty=0, limit=5000))
    attributes = {
        "depth_radius": draw.integer(0, 5),
        "bias": draw.choice([1.0, 2.0]),
        "alpha": draw.choice([1.0, 0.01]),
        "beta": draw.choice([0.5, 0.75, 1.0]),
    }
    inputs = {"input": x}
    if op == "LRNGrad":
        y = widened("LRN")(input=tf.constant(x), **attributes).numpy()
        inputs = {"input_grads": draw.tensor(x.dtype, x.shape), "input_image": x, "output_image": y}
    check.op(op, SUMMED, reference=widened(op), **inputs, **attributes)


@pytest.mark.parametrize("beta", [0.5, 0.75])
@pytest.mark.parametrize("channels", [9, 400])
def test_local_response_of_what_is_not_finite(channels, beta, draw, check):
    x = draw.tensor(np.float32, [1, 2, 3, channels], within=(-2, 2))
    for pixel, special in enumerate([np.nan, np.inf, -1e30]):
        x[0, 0, pixel, draw.integer(0, channels - 1)] = special
    check.op("LRN", SUMMED, input=x, depth_radius=2, beta=beta)
