"""Special functions, ops on bits, and the gradients of elementwise ops."""

import numpy as np
import pytest
import tensorflow as tf

from harness import dtypes
from harness.compare import EXACT, ROUNDED, SUMMED, Tolerance
from harness.draw import Const
from harness.references import widened

# Each with the range of its inputs, and the size below which errors are not relative.
FUNCTIONS = {
    "Lgamma": ((-12, 30), 1.0),
    "Digamma": ((-12, 30), 1.0),
    "Ndtri": ((-0.05, 1.05), 1.0),
    "Erfinv": ((-1.05, 1.05), 1.0),
    "BesselI0": ((-40, 40), None),
    "BesselI1": ((-40, 40), None),
    "BesselI0e": ((-40, 40), None),
    "BesselI1e": ((-40, 40), None),
    "BesselJ0": ((-40, 40), 1.0),
    "BesselJ1": ((-40, 40), 1.0),
    "BesselY0": ((-1, 40), 1.0),
    "BesselY1": ((-1, 40), 1.0),
    "BesselK0": ((-1, 40), None),
    "BesselK1": ((-1, 40), None),
    "BesselK0e": ((-1, 40), None),
    "BesselK1e": ((-1, 40), None),
    "Dawsn": ((-20, 20), None),
    "Expint": ((-1, 60), 1.0),
    "FresnelCos": ((-9, 9), None),
    "FresnelSin": ((-9, 9), None),
    "Spence": ((-1, 9), 1.0),
}
GRADIENTS = ["InvGrad", "ReciprocalGrad", "RsqrtGrad", "SigmoidGrad", "SqrtGrad", "TanhGrad"]
SERIES = Tolerance(256, 2)


def in_float64(op):
    """tfkiln computes these so, and TensorFlow's narrower kernels are less accurate."""

    def reference(**arguments):
        wide = {name: tf.cast(x, tf.float64) for name, x in arguments.items()}
        return tf.cast(getattr(tf.raw_ops, op)(**wide), arguments["x"].dtype)

    return reference


@pytest.mark.parametrize("op", FUNCTIONS)
def test_function(op, draw, check):
    within, scale = FUNCTIONS[op]
    x = draw.tensor(draw.choice([dtypes.FLOAT64, draw.dtype(op)]), within=within)
    x = draw.sprinkle(x, [0, 0.5, 1, 2, -1, 1e-3, np.nan, np.inf, -np.inf], share=0.1)
    check.op(op, SERIES.scaled(scale), reference=in_float64(op), x=x)


@pytest.mark.parametrize("op", ["Igamma", "Igammac"])
def test_incomplete_gamma(op, draw, check):
    dtype, shape = draw.dtype(op), draw.shape()
    a, x = (
        draw.sprinkle(draw.tensor(dtype, draw.broadcastable(shape), (-1, 20)), [0, np.inf], 0.1)
        for _ in "ax"
    )
    check.op(op, SERIES.scaled(1), reference=in_float64(op), a=a, x=x)


def test_incomplete_beta(draw, check):
    dtype, shape = draw.dtype("Betainc"), draw.shape()
    a, b = (draw.tensor(dtype, draw.choice([shape, []]), (-0.5, 20)) for _ in "ab")
    x = draw.sprinkle(draw.tensor(dtype, shape, (-0.1, 1.1)), [0, 1], 0.1)
    check.op("Betainc", SERIES.scaled(1), reference=in_float64("Betainc"), a=a, b=b, x=x)


def test_polygamma(draw, check):
    x = draw.sprinkle(draw.tensor(draw.dtype("Polygamma"), within=(0.1, 20)), [0, -1, -0.25], 0.1)
    a = draw.sprinkle(np.zeros(x.shape, x.dtype), [-1, 1, 1.5, 2, 3, 5], share=0.9)
    check.op("Polygamma", SERIES.scaled(1), reference=in_float64("Polygamma"), a=a, x=x)


def test_zeta(draw, check):
    x = draw.sprinkle(draw.tensor(draw.dtype("Zeta"), within=(0.5, 9)), [1, 2, 3])
    q = draw.sprinkle(draw.tensor(x.dtype, x.shape, (0.1, 20)), [0, -1, -0.25], 0.1)
    check.op("Zeta", SERIES, reference=in_float64("Zeta"), x=x, q=q)


@pytest.mark.parametrize("op", ["Xdivy", "Xlogy", "Xlog1py"])
def test_unless_zero(op, draw, check):
    x = draw.sprinkle(draw.tensor(draw.dtype(op)), [0])
    y = draw.tensor(x.dtype, draw.broadcastable(x.shape), (-2, 9))
    check.op(op, ROUNDED, x=x, y=draw.sprinkle(y, [0, -1, np.nan]))


@pytest.mark.parametrize("op", GRADIENTS)
def test_gradient(op, draw, check):
    y = draw.tensor(draw.dtype(op), within=(0.1, 2))
    dy = draw.sprinkle(draw.tensor(y.dtype, y.shape), [0])
    check.op(op, ROUNDED.scaled(1), reference=widened(op), y=y, dy=dy)


@pytest.mark.draws(2)
def test_broadcast_gradient(draw, check):
    def gradients(x, y):
        with tf.GradientTape() as tape:
            tape.watch([x, y])
            z = tf.reduce_mean(x * y + x, axis=-1 if x.shape.rank else None)
        return tape.gradient(z, [x, y])

    shape = draw.shape(empty=0, limit=2000)
    x, y = (draw.tensor(shape=draw.broadcastable(shape)) for _ in "xy")
    check.graph(gradients, x, y, tolerance=SUMMED.scaled(8))


def test_broadcast_gradient_of_counted_rows(draw, check):
    def gradient(x, y, mask):
        rows = tf.boolean_mask(y, mask)
        with tf.GradientTape() as tape:
            tape.watch(rows)
            z = tf.square(x[:, None] * rows)
        return tape.gradient(z, rows)

    mask = np.arange(4) < draw.integer(1, 3)
    x, y = draw.tensor(shape=[draw.size(empty=0), 3]), draw.tensor(shape=[4, 3])
    check.graph(gradient, x, y, mask, tolerance=SUMMED)


@pytest.mark.parametrize("op", ["BroadcastArgs", "BroadcastGradientArgs"])
def test_broadcast_shapes(op, draw, check):
    dtype, shape = draw.index_dtype(), draw.shape()
    s0, s1 = (draw.operand(np.array(draw.broadcastable(shape), dtype)) for _ in "01")
    check.op(op, s0=s0, s1=s1)


@pytest.mark.parametrize("op", ["LeftShift", "RightShift"])
def test_shift(op, draw, check):
    x = draw.tensor(draw.dtype(op), special=True)
    check.op(op, x=x, y=draw.tensor(x.dtype, draw.broadcastable(x.shape), (-2, 70)))


def test_population_count(draw, check):
    check.op("PopulationCount", x=draw.tensor(draw.dtype("PopulationCount"), special=True))


@pytest.mark.draws(3)
def test_bitcast(draw, check):
    source, target = (draw.choice([*dtypes.INTEGERS, *dtypes.FLOATS]) for _ in "st")
    parts = target.itemsize // source.itemsize
    x = draw.tensor(source, draw.shape(max_rank=3, limit=2000) + [parts] * (parts > 1))
    check.op("Bitcast", input=x, type=tf.as_dtype(target))


def test_next_after(draw, check):
    x = draw.sprinkle(draw.tensor(draw.dtype("NextAfter")), [0, 1, np.inf, -np.inf, np.nan])
    check.op("NextAfter", x1=x, x2=draw.sprinkle(draw.tensor(x.dtype, x.shape), [0, 1, np.nan]))


@pytest.mark.draws(2)
def test_truncating_cast(draw, check):
    x = draw.tensor(draw.choice(dtypes.FLOATS), special=True)
    check.op("Cast", EXACT, x=x, DstT=tf.as_dtype(draw.choice(dtypes.FLOATS)), Truncate=True)


def test_approximate_equal(draw, check):
    x = draw.tensor(draw.dtype("ApproximateEqual"), special=True)
    y = draw.tensor(x.dtype, x.shape)
    check.graph(lambda x, y: tf.raw_ops.ApproximateEqual(x=x, y=y, tolerance=0.5), x, y)


def test_accumulate(draw, check):
    shape = draw.shape()
    inputs = [draw.tensor(shape=shape) for _ in range(draw.integer(1, 4))]

    def reference(inputs, shape):
        return tf.add_n(inputs)

    check.op("AccumulateNV2", SUMMED, reference=reference, inputs=inputs, shape=shape)


def test_cross(draw, check):
    a = draw.tensor(draw.dtype("Cross"), [*draw.shape(max_rank=2), 3])
    b = draw.tensor(a.dtype, a.shape)
    check.op("Cross", SUMMED, reference=widened("Cross"), a=a, b=b)


def test_lin_space(draw, check):
    start, stop = (draw.tensor(dtypes.FLOAT32, []) for _ in "ab")
    count = draw.indices(draw.size(empty=0))
    check.op("LinSpace", ROUNDED.scaled(1), start=start, stop=Const(stop), num=count)
