"""Code follows the shapes of state, and state belongs to one node."""

import pytest

import tfkiln as tf


def test_a_session_follows_a_variables_rank_and_sizes():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        v = tf.Variable([1.0], shape=tf.TensorShape(None))
        value = tf.compat.v1.placeholder(tf.float32)
        assign, read = v.assign(value), v.read_value()
        rank, shape = tf.raw_ops.Rank(input=read), tf.raw_ops.Shape(input=read)
        for new, sizes in ([1], [1]), ([[1, 2]], [1, 2]), (1, []), ([1, 2], [2]):
            session.run(assign, {value: new})
            assert session.run(rank) == len(sizes)
            assert session.run(shape).tolist() == sizes
            assert session.run(read).tolist() == new


def test_a_function_follows_a_variable_past_its_declared_shape():
    v = tf.Variable([1.0])
    size = tf.function(lambda: tf.raw_ops.Size(input=v.read_value()))
    assert int(size()) == 1
    tf.raw_ops.AssignVariableOp(resource=v.handle, value=tf.ones([2, 3]))
    assert int(size()) == 6


def test_a_read_precedes_an_assignment_of_another_rank():
    v = tf.Variable([1.0], shape=tf.TensorShape(None))

    @tf.function(input_signature=[tf.TensorSpec([None])] * 2)
    def replace(a, b):
        rank = tf.rank(v)
        v.assign([a + b])
        return rank

    for size in 2, 3, 4:
        v.assign([1.0])
        assert int(replace(tf.ones(size), tf.ones(size))) == 1


def test_a_take_follows_the_rank_of_the_gradients():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        handle = tf.raw_ops.ResourceConditionalAccumulator(dtype=tf.float32, shape=None)
        value = tf.compat.v1.placeholder(tf.float32)
        give = tf.raw_ops.ResourceAccumulatorApplyGradient(
            handle=handle, local_step=9, gradient=value
        )
        take = tf.raw_ops.ResourceAccumulatorTakeGradient(
            handle=handle, num_required=1, dtype=tf.float32
        )
        for gradient in [1], [[2]], 3:
            session.run(give, {value: gradient})
            assert session.run(take).tolist() == gradient


def test_each_call_has_a_new_anonymous_table():
    @tf.function
    def count(keys, inserts):
        table = tf.raw_ops.AnonymousMutableHashTable(key_dtype=tf.int32, value_dtype=tf.int32)

        def insert():
            tf.raw_ops.LookupTableInsertV2(table_handle=table, keys=keys, values=keys)
            return tf.constant(0)

        tf.cond(inserts, insert, lambda: tf.constant(0))
        return tf.raw_ops.LookupTableSizeV2(table_handle=table)

    calls = ([1, 2], True), ([3, 4], True), ([5, 6], False)
    assert [int(count(*map(tf.constant, call))) for call in calls] == [2, 2, 0]


def test_eager_ops_share_a_counter_only_if_their_dtypes_agree():
    def draw(dtype, index=tf.int32):
        shape = tf.constant([1], index)
        return float(tf.raw_ops.RandomUniform(shape=shape, dtype=dtype, seed=1, seed2=2)[0])

    with tf.EagerSession():
        draws = [draw(tf.float32), draw(tf.float64), draw(tf.float32, tf.int64), draw(tf.float32)]
    # These are TensorFlow's.
    assert draws == pytest.approx([0.40639675, 0.2511745, 0.40639675, 0.43159842])
