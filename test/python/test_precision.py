import numpy as np
import pytest

import tfkiln as tf

RANDOM = np.random.default_rng(0)


def multiply(precision, x, weights):
    with tf.EagerSession(precision=precision):
        w = tf.Variable(weights)
        return tf.function(lambda x: tf.matmul(x, w))(tf.constant(x)).numpy()


def operands(depth=256):
    return RANDOM.standard_normal((5, depth), "f"), RANDOM.standard_normal((depth, 72), "f")


def error(got, want, axis=None):
    return np.max(np.linalg.norm(got - want, axis=axis) / np.linalg.norm(want, axis=axis))


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_each_row_and_column_keeps_its_own_scale(precision):
    x, weights = operands()
    rows, columns = np.logspace(-9, 9, 5)[:, None], np.logspace(-9, 9, 72)
    got = multiply(precision, np.float32(x * rows), np.float32(weights * columns))
    assert 1e-4 < error(got / rows / columns, x @ weights, axis=1) < 0.02


@pytest.mark.parametrize("depth", [64, 516, 5000, 140_000])
def test_the_largest_sums_do_not_overflow(depth):
    got = multiply("int8", np.full((2, depth), -3, "f"), np.full((depth, 64), 2, "f"))
    np.testing.assert_allclose(got, -6 * depth, rtol=1e-3)


def test_special_values_stay_in_their_rows_and_columns():
    x, weights = operands()
    x[0], x[1, 3], x[2, 200], weights[:, 0], weights[7, 1] = 0, np.nan, np.inf, 0, np.nan
    got = multiply("int8", x, weights)
    assert not np.isfinite(got[1:3]).any()
    assert np.isnan(got[:, 1]).all()
    assert not got[0, 2:].any()
    assert not got[3:, 0].any()
    assert error(got[3:, 2:], x[3:] @ weights[:, 2:]) < 0.02


def test_new_weights_are_quantised_anew():
    x, weights = operands()
    with tf.EagerSession(precision="int8"):
        w = tf.Variable(np.zeros_like(weights))
        apply = tf.function(lambda x: tf.matmul(x, w))
        assert not apply(x).numpy().any()
        w.assign(weights)
        assert 1e-4 < error(apply(x).numpy(), x @ weights) < 0.02


def test_weights_that_a_run_updates_keep_float32():
    x, weights = operands()
    with tf.EagerSession(precision="int8"):
        w = tf.Variable(weights)

        @tf.function
        def step(x):
            y = tf.matmul(x, w)
            w.assign(w * 2)
            return y

        assert error(step(x).numpy(), x @ weights) < 1e-5


def test_a_graph_session_takes_it_too():
    x, weights = operands()
    v1 = tf.compat.v1
    with v1.Graph().as_default(), v1.Session(config=v1.ConfigProto(precision="int8")) as session:
        fed = v1.placeholder(tf.float32, x.shape)
        got = session.run(tf.matmul(fed, weights), {fed: x})
    assert 1e-4 < error(got, x @ weights) < 0.02


def test_an_unknown_precision_is_refused():
    with pytest.raises(tf.errors.InvalidArgumentError, match="f32, tf32, bf16 or int8, not 'int4'"):
        tf.EagerSession(precision="int4")
