"""A long sum of equal terms, whose rounding errors all lean one way, is still right."""

import numpy as np
import pytest

import tfkiln as tf

TERM = np.float32(0.1)
LONG = 3_000_000


def terms(*shape):
    return tf.constant(np.full(shape, TERM))


def ones(*shape):
    return tf.constant(np.ones(shape, np.float32))


def first(count):
    return tf.constant(np.zeros(count, np.int32))


def add_to_variable(indices, updates):
    variable = tf.Variable([0.0, 0.0])
    tf.raw_ops.ResourceScatterAdd(resource=variable.handle, indices=indices, updates=updates)
    return variable[0]


def filter_gradient(x, dy):
    return tf.raw_ops.Conv2DBackpropFilter(
        input=x, filter_sizes=[1, 1, 8, 8], out_backprop=dy, strides=[1] * 4, padding="VALID"
    )


def sparse_product(indices, values):
    return tf.raw_ops.SparseTensorDenseMatMul(
        a_indices=indices, a_values=values, a_shape=np.int64([1, 1]), b=[[1.0]]
    )


# Each gives a function and its arguments. Every element of the result is a sum of LONG terms.
SUMS = {
    "whole": lambda: (tf.reduce_sum, terms(LONG)),
    "column": lambda: (lambda x: tf.reduce_sum(x, 0), terms(LONG, 1)),
    "columns": lambda: (lambda x: tf.reduce_sum(x, 0), terms(LONG, 9)),
    "short rows": lambda: (lambda x: tf.reduce_sum(x, [0, 2]), terms(LONG // 5, 2, 5)),
    "scattered axes": lambda: (lambda x: tf.reduce_sum(x, [0, 2]), terms(LONG // 3, 2, 3, 2)),
    "complex": lambda: (lambda x: tf.math.real(tf.reduce_sum(tf.complex(x, x))), terms(LONG)),
    "product": lambda: (tf.matmul, terms(8, LONG), ones(LONG, 8)),
    "filter gradient": lambda: (filter_gradient, terms(300, 100, 100, 8), ones(300, 100, 100, 8)),
    "cumsum": lambda: (lambda x: tf.cumsum(x)[-1], terms(LONG)),
    "segment": lambda: (tf.math.segment_sum, terms(LONG), first(LONG)),
    "unsorted segment": lambda: (
        lambda x, ids: tf.math.unsorted_segment_sum(x, ids, 1),
        terms(LONG),
        first(LONG),
    ),
    "bincount": lambda: (
        lambda ids, x: tf.raw_ops.Bincount(arr=ids, size=1, weights=x),
        first(LONG),
        terms(LONG),
    ),
    "scatter": lambda: (
        lambda ids, x: tf.raw_ops.ScatterNd(indices=ids[:, None], updates=x, shape=[1]),
        first(LONG),
        terms(LONG),
    ),
    "scatter onto a tensor": lambda: (
        lambda ids, x: tf.raw_ops.TensorScatterAdd(tensor=[0.0], indices=ids[:, None], updates=x),
        first(LONG),
        terms(LONG),
    ),
    "sparse product": lambda: (sparse_product, np.zeros([LONG, 2], np.int64), terms(LONG)),
}


@pytest.mark.parametrize("traced", [False, True], ids=["unknown sizes", "known sizes"])
@pytest.mark.parametrize("name", SUMS)
def test_a_long_sum_does_not_drift(name, traced):
    function, *arguments = SUMS[name]()
    result = (tf.function(function) if traced else function)(*arguments)
    np.testing.assert_allclose(result.numpy(), LONG * float(TERM), rtol=3e-5)


def test_many_additions_to_one_element_of_a_variable_do_not_drift():
    total = add_to_variable(first(LONG), terms(LONG))
    np.testing.assert_allclose(total.numpy(), LONG * float(TERM), rtol=1e-6)


@pytest.mark.parametrize("length", [255, 256, 257, 1025, 4097, 10_000, 33_000, 70_001])
def test_blocks_take_each_term_once(length):
    x = np.random.default_rng(length).integers(-9, 10, [length, 11]).astype(np.float32)
    for function in lambda f: f, tf.function:
        assert function(tf.reduce_sum)(tf.constant(x)).numpy() == x.sum()
        columns = function(lambda t: tf.reduce_sum(t, 0))(tf.constant(x))
        np.testing.assert_array_equal(columns.numpy(), x.sum(0))
        square = function(lambda t: tf.matmul(t, t, transpose_a=True))(tf.constant(x))
        np.testing.assert_array_equal(square.numpy(), x.T @ x)


@pytest.mark.parametrize("special", [np.inf, -np.inf, np.nan])
def test_a_long_sum_keeps_what_is_not_finite(special):
    x = np.ones(100_000, np.float32)
    x[77] = special
    np.testing.assert_array_equal(tf.reduce_sum(x).numpy(), special)


def test_half_types_are_summed_in_float32():
    x = tf.constant([300.0, -300, 0, 0, 0, 0], tf.float16)
    assert tf.nn.moments(x, [0])[1].numpy() == 30000
    assert tf.nn.log_softmax(tf.zeros([100_000, 1], tf.float16), 0).numpy()[0] == np.float16(
        -np.log(100_000)
    )
    counts = tf.raw_ops.ScatterNd(
        indices=first(3000)[:, None], updates=tf.ones(3000, tf.float16), shape=[1]
    )
    assert counts.numpy() == 3000


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_running_sum_that_is_cut_into_parts(exclusive, reverse):
    x = np.random.default_rng(0).integers(-9, 9, (2, 70_001, 3))
    turn = slice(None, None, -1 if reverse else 1)
    expected = np.cumsum(x[:, turn], 1)[:, turn] - x * exclusive
    result = tf.cumsum(x, 1, exclusive=exclusive, reverse=reverse)
    np.testing.assert_array_equal(result.numpy(), expected)
