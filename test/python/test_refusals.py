"""Arguments that TensorFlow refuses, although some answer could be given."""

import numpy as np
import pytest

import tfkiln as tf

raw = tf.raw_ops


def pool_with_excess_padding():
    return tf.nn.max_pool2d(tf.ones([1, 3, 3, 1]), 2, 2, [[0, 0], [0, 1], [0, 2], [0, 0]])


def name_shards_by_a_vector():
    return raw.ShardedFilespec(basename="model", num_shards=[3])


def infer_a_size_beside_a_zero():
    return raw.SparseReshape(
        input_indices=np.zeros([0, 1], np.int64),
        input_shape=np.int64([0]),
        new_shape=np.int64([-1, 0]),
    ).output_shape


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (pool_with_excess_padding, "a padding of 2 must be less than its window's size, 2"),
        (name_shards_by_a_vector, "must have rank 0"),
        (infer_a_size_beside_a_zero, "the size of its -1 cannot be told"),
    ],
)
def test_is_refused(action, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        action().numpy()
