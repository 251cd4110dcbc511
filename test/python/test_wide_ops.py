"""Ops with hundreds of operands of unknown sizes, and lists that keep growing."""

import numpy as np
import pytest

import tfkiln as tf

COUNT = 300
SIZES = [i % 4 for i in range(COUNT)]
WHOLE = np.arange(2 * sum(SIZES), dtype=np.float32).reshape(2, -1)
PARTS = np.split(WHOLE, np.cumsum(SIZES)[:-1], 1)


def test_concat():
    joined = tf.concat([tf.constant(part) for part in PARTS], 1)
    np.testing.assert_array_equal(joined.numpy(), WHOLE)


def test_split():
    sizes = [*SIZES[:101], -1, *SIZES[102:]]
    for part, expected in zip(tf.split(WHOLE, sizes, 1), PARTS, strict=True):
        np.testing.assert_array_equal(part.numpy(), expected)


def test_partition_and_stitch():
    owners = np.random.default_rng(0).integers(COUNT, size=1000, dtype=np.int32)
    places = np.arange(1000, dtype=np.int32)
    parts = tf.raw_ops.DynamicPartition(data=places, partitions=owners, num_partitions=COUNT)
    np.testing.assert_array_equal(parts[-1].numpy(), places[owners == COUNT - 1])
    stitched = tf.raw_ops.DynamicStitch(indices=parts, data=parts)
    np.testing.assert_array_equal(stitched.numpy(), places)


@pytest.mark.parametrize("size", [0, 1, 31, 32, 33, 64, 1000])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_where(size, share):
    mask = np.random.default_rng(size).random(size) < share
    np.testing.assert_array_equal(tf.where(mask).numpy(), np.argwhere(mask))


def push(items, item):
    return tf.raw_ops.TensorListPushBack(input_handle=items, tensor=item)


def pop(items):
    return tf.raw_ops.TensorListPopBack(
        input_handle=items, element_shape=-1, element_dtype=tf.int32
    )


def counting_list(count, width):
    """Item i is `width(i)` copies of i."""
    items = tf.raw_ops.EmptyTensorList(
        element_shape=[-1], max_num_elements=-1, element_dtype=tf.int32
    )
    return tf.while_loop(
        lambda i, _: i < count,
        lambda i, items: (i + 1, push(items, tf.fill([width(i)], i))),
        (tf.constant(0), items),
    )[1]


def join(items):
    return tf.raw_ops.TensorListConcatV2(
        input_handle=items, element_shape=[-1], leading_dims=np.int64([]), element_dtype=tf.int32
    ).tensor


def test_items_of_several_sizes_survive_growth():
    joined = tf.function(lambda count: join(counting_list(count, lambda i: i % 5)))
    expected = [i for i in range(1000) for _ in range(i % 5)]
    assert joined(tf.constant(1000)).numpy().tolist() == expected


def test_lists_that_share_a_past_do_not_share_a_future():
    @tf.function
    def branch(count):
        items = counting_list(count, lambda _: 1)
        shorter = pop(items).output_handle
        return [join(each) for each in (push(items, [7]), push(items, [8]), push(shorter, [9]))]

    results = [each.numpy().tolist() for each in branch(tf.constant(5))]
    assert results == [[0, 1, 2, 3, 4, 7], [0, 1, 2, 3, 4, 8], [0, 1, 2, 3, 9]]
