"""Lists of lists, of optionals and of ragged tensors."""

import numpy as np
import pytest
import tensorflow as tf

from harness.compare import COMPOUNDED


def repeat(count, body, x):
    return tf.while_loop(lambda i, _: i < count, lambda i, y: (i + 1, body(i, y)), [0, x])[1]


BODIES = {
    "loop": lambda i, x, w: repeat(i, lambda _, y: tf.tanh(y @ w), x),
    "branch": lambda i, x, w: tf.cond(i % 2 == 0, lambda: tf.sin(x @ w), lambda: x * x),
    "two loops": lambda i, x, w: repeat(
        i, lambda j, y: repeat(j + 1, lambda _, z: tf.tanh(z @ w), y), x
    ),
}


@pytest.mark.draws(2 / 3)
@pytest.mark.parametrize("body", BODIES)
def test_gradient_of_nested_control_flow(body, draw, check):
    def gradients(x, w, count):
        with tf.GradientTape() as tape:
            tape.watch([x, w])
            y = repeat(count, lambda i, y: BODIES[body](i, y, w), x)
        return y, *tape.gradient(y, [x, w], unconnected_gradients="zero")

    x, w = draw.tensor(shape=[2, 3], scale=0.5), draw.tensor(shape=[3, 3], scale=0.5)
    check.graph(gradients, x, w, np.array(draw.integer(1, 4), np.int32), tolerance=COMPOUNDED)


@pytest.mark.draws(2)
def test_map_over_ragged_rows(draw, check):
    depth = draw.integer(1, 2)
    lengths, count = [], draw.integer(1, 4)
    for _ in range(depth):
        lengths.append(np.int64(draw.integers(count, 0, 3)))
        count = int(lengths[-1].sum())
    values = draw.tensor(shape=[count, *draw.choice([[], [2]])])

    def double_rows(values, *lengths):
        x = tf.RaggedTensor.from_nested_row_lengths(values, lengths, validate=False)
        spec = tf.RaggedTensorSpec(None, tf.float32, depth - 1)
        y = tf.map_fn(lambda row: tf.concat([row, row * 2], 0), x, fn_output_signature=spec)
        return y.flat_values, *y.nested_row_splits

    check.graph(double_rows, values, *lengths)


def test_items_of_different_ranks(draw, check):
    def read(x, y, index):
        items = tf.raw_ops.EmptyTensorList(
            element_shape=-1, max_num_elements=-1, element_dtype=x.dtype
        )
        for item in (x, y, x * 2):
            items = tf.raw_ops.TensorListPushBack(input_handle=items, tensor=item)
        use = {"input_handle": items, "element_shape": -1, "element_dtype": x.dtype}
        return (
            tf.raw_ops.TensorListGetItem(index=index, **use),
            tf.raw_ops.TensorListGather(indices=[index, 2 - index], **use),
            tf.raw_ops.TensorListPopBack(**use)[1],
        )

    x, y = (draw.tensor(shape=draw.integers(rank, 1, 3)) for rank in draw.shuffled(range(3))[:2])
    check.graph(read, x, y, np.array(draw.integer(0, 2), np.int32))
