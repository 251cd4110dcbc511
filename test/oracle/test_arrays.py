"""Ops that query shapes, or make, move and pick elements."""

import numpy as np
import pytest
import tensorflow as tf

from harness import dtypes
from harness.compare import SUMMED
from harness.draw import Const


def any_tensor(draw, op, attribute="T", **shape_options):
    return draw.tensor(draw.dtype(op, attribute), draw.shape(**shape_options), special=True)


def resized(shape, axis, size):
    shape = list(shape)
    shape[axis] = size
    return shape


@pytest.mark.parametrize("op", ["Identity", "StopGradient"])
def test_identity(op, draw, check):
    check.op(op, input=draw.operand(any_tensor(draw, op), constant=0.3))


@pytest.mark.parametrize("op", ["ZerosLike", "OnesLike"])
def test_like(op, draw, check):
    check.op(op, x=any_tensor(draw, op))


def test_identity_n(draw, check):
    check.op("IdentityN", input=[draw.tensor(draw.dtype()) for _ in range(draw.integer(1, 3))])


@pytest.mark.parametrize("op", ["Shape", "Size"])
def test_shape(op, draw, check):
    check.op(op, input=any_tensor(draw, op), out_type=tf.as_dtype(draw.index_dtype()))


def test_shape_n(draw, check):
    inputs = [draw.tensor() for _ in range(draw.integer(1, 3))]
    check.op("ShapeN", input=inputs, out_type=tf.as_dtype(draw.index_dtype()))


def test_rank(draw, check):
    check.op("Rank", input=any_tensor(draw, "Rank"))


@pytest.mark.draws(2)
def test_reshape(draw, check):
    x = any_tensor(draw, "Reshape")
    shape = [1] * draw.integer(1, 4)
    for size in x.shape:
        shape[draw.integer(0, len(shape) - 1)] *= size
    if x.size and draw.chance():
        shape[draw.axis(len(shape))] = -1
    check.op("Reshape", tensor=x, shape=draw.indices(shape))


@pytest.mark.draws(1 / 3)
@pytest.mark.parametrize("shape", [[0, -1], [4, 0, -1], [-1, 0], [-1, 6]], ids=str)
def test_reshape_an_empty_batch(draw, check, shape):
    check.op("Reshape", tensor=draw.tensor(shape=[0, 4, 3]), shape=np.array(shape, np.int32))


@pytest.mark.draws(1 / 3)
def test_reshape_to_another_size(draw, check):
    x = draw.tensor(shape=[3, 5])
    check.op("Reshape", invalid=True, tensor=x, shape=draw.choice([[4, 4], [2, -1]]))


def test_squeeze(draw, check):
    shape = draw.shuffled([*draw.shape(max_rank=3), 1, 1])
    ones = [axis for axis, size in enumerate(shape) if size == 1]
    axes = [draw.spelling(axis, len(shape)) for axis in ones if draw.chance(0.7)]
    check.op("Squeeze", input=draw.tensor(draw.dtype(), shape), axis=axes)


def test_expand_dims(draw, check):
    x = any_tensor(draw, "ExpandDims")
    check.op("ExpandDims", input=x, axis=Const(np.array(draw.axis(x.ndim + 1), draw.index_dtype())))


@pytest.mark.draws(2)
def test_transpose(draw, check):
    x = any_tensor(draw, "Transpose", max_rank=5)
    check.op(
        "Transpose", x=x, perm=Const(np.array(draw.shuffled(range(x.ndim)), draw.index_dtype()))
    )


def test_broadcast_to(draw, check):
    shape = draw.shape()
    x = draw.tensor(draw.dtype("BroadcastTo"), draw.broadcastable(shape))
    check.op("BroadcastTo", input=x, shape=draw.indices(shape))


def test_fill(draw, check):
    value = draw.operand(draw.tensor(draw.dtype("Fill"), [], special=True))
    check.op("Fill", dims=draw.indices(draw.shape()), value=value)


@pytest.mark.draws(2)
def test_range(draw, check):
    dtype = draw.choice([dtypes.INT32, dtypes.INT64, dtypes.FLOAT32, dtypes.FLOAT64])
    unit = 0.1 if dtype in dtypes.FLOATS else 1
    start, delta = draw.integer(-20, 20), draw.choice([1, 1, 2, 7, -1, -3])
    limit = start + draw.size(empty=0.1) * np.sign(delta)
    start, limit, delta = (draw.operand(np.array(n * unit, dtype)) for n in (start, limit, delta))
    check.op("Range", SUMMED, start=start, limit=limit, delta=delta)


@pytest.mark.draws(1 / 3)
def test_range_that_never_ends(draw, check):
    delta = np.array(draw.choice([0, -1]), np.int32)
    check.op("Range", invalid=True, start=0, limit=5, delta=delta)


def test_tile(draw, check):
    # TensorFlow registers a kernel for uint16, which then refuses it.
    dtype = draw.dtype("Tile", among=[d for d in dtypes.ALL if d != np.uint16])
    x = draw.tensor(dtype, draw.shape(limit=2000))
    multiples = [0 if draw.chance(0.05) else draw.integer(1, 3) for _ in x.shape]
    check.op("Tile", input=x, multiples=draw.indices(multiples))


def test_reverse(draw, check):
    x = any_tensor(draw, "ReverseV2")
    check.op("ReverseV2", tensor=x, axis=Const(np.array(draw.axes(x.ndim), draw.index_dtype())))


@pytest.mark.draws(2)
def test_slice(draw, check):
    x, dtype = any_tensor(draw, "Slice", min_rank=1), draw.index_dtype()
    begin = [draw.integer(0, size // 2) for size in x.shape]
    size = [
        -1 if draw.chance(0.3) else draw.integer((whole - start) // 2, whole - start)
        for whole, start in zip(x.shape, begin, strict=True)
    ]
    check.op("Slice", input=x, begin=draw.indices(begin, dtype), size=draw.indices(size, dtype))


@pytest.mark.draws(1 / 3)
def test_slice_out_of_range(draw, check):
    x = draw.tensor(shape=[4, 5])
    check.op("Slice", invalid=True, input=x, begin=np.int32([1, draw.choice([-1, 4])]), size=[2, 2])


@pytest.mark.draws(8)
def test_strided_slice(draw, check):
    x, dtype = any_tensor(draw, "StridedSlice", min_rank=1), draw.index_dtype()
    masks = dict.fromkeys(["begin", "end", "ellipsis", "new_axis", "shrink_axis"], 0)
    entries = []

    def add(begin, end, stride, *set_masks):
        for name in set_masks:
            masks[name] |= 1 << len(entries)
        entries.append((begin, end, stride))

    remaining = list(x.shape)
    while remaining and (not entries or masks["ellipsis"] or draw.chance(0.9)):
        if draw.chance(0.12):
            add(0, 0, 1, "new_axis")
        elif not masks["ellipsis"] and draw.chance(0.15):
            add(0, 0, 1, "ellipsis")
            del remaining[: draw.integer(0, len(remaining))]
        elif (size := remaining.pop(0)) and draw.chance(0.2):
            index = draw.integer(-size, size - 1)
            add(index, index + 1, 1, "shrink_axis")
        else:
            stride = draw.choice([1, 1, 1, 2, 3, -1, -2])
            bounds = [draw.integer(0, size // 2), draw.integer(size // 2, size + 2)]
            bounds = [n - size - 1 if draw.chance(0.3) else n for n in bounds]
            begin, end = bounds if (stride > 0) == draw.chance(0.95) else reversed(bounds)
            add(begin, end, stride, *(name for name in ("begin", "end") if draw.chance(0.3)))

    begin, end, strides = zip(*entries, strict=True)
    check.op(
        "StridedSlice",
        input=x,
        begin=draw.indices(begin, dtype),
        end=draw.indices(end, dtype),
        strides=Const(np.array(strides, dtype)),
        **{f"{name}_mask": mask for name, mask in masks.items()},
    )


@pytest.mark.draws(1 / 3)
def test_strided_slice_index_out_of_range(draw, check):
    index = draw.choice([4, -5])
    check.graph(lambda x: x[index], draw.tensor(shape=[4, 3]), invalid=True)


def test_split(draw, check):
    shape, parts = draw.shape(min_rank=1, limit=10_000), draw.integer(1, 4)
    axis = draw.axis(len(shape))
    x = draw.tensor(draw.dtype("Split"), resized(shape, axis, shape[axis] * parts))
    check.op("Split", axis=axis, value=x, num_split=parts)


def test_split_v(draw, check):
    shape = draw.shape(min_rank=1, limit=2000)
    axis = draw.axis(len(shape))
    sizes = [draw.size(empty=0.1) for _ in range(draw.integer(1, 4))]
    x = draw.tensor(draw.dtype("SplitV"), resized(shape, axis, sum(sizes)))
    if len(sizes) > 1 and draw.chance():
        sizes[draw.axis(len(sizes))] = -1
    check.op("SplitV", value=x, size_splits=draw.indices(sizes), axis=axis, num_split=len(sizes))


def test_pack(draw, check):
    dtype, shape = draw.dtype("Pack"), draw.shape(limit=10_000)
    values = [draw.operand(draw.tensor(dtype, shape), 0.2) for _ in range(draw.integer(1, 5))]
    check.op("Pack", values=values, axis=draw.axis(len(shape) + 1))


def test_unpack(draw, check):
    shape, count = draw.shape(min_rank=1, limit=10_000), draw.integer(1, 5)
    axis = draw.axis(len(shape))
    x = draw.tensor(draw.dtype("Unpack"), resized(shape, axis, count))
    check.op("Unpack", value=x, num=count, axis=axis)


@pytest.mark.draws(2)
def test_concat(draw, check):
    dtype, shape = draw.dtype("ConcatV2"), draw.shape(min_rank=1, limit=2000)
    axis = draw.axis(len(shape))
    values = [
        draw.operand(draw.tensor(dtype, resized(shape, axis, draw.size(empty=0.1))), 0.2)
        for _ in range(draw.integer(2, 5))
    ]
    check.op("ConcatV2", values=values, axis=axis)


@pytest.mark.draws(1 / 3)
def test_concat_of_different_sizes(draw, check):
    values = [draw.tensor(shape=[2, 3]), draw.tensor(shape=[2, 4])]
    check.op("ConcatV2", invalid=True, values=values, axis=0)


@pytest.mark.parametrize("op", ["Pad", "PadV2"])
def test_pad(op, draw, check):
    x = any_tensor(draw, op, min_rank=1, limit=5000)
    paddings = [draw.integers(2, 0, 3) if draw.chance(0.7) else [0, 0] for _ in x.shape]
    value = {"constant_values": draw.operand(draw.tensor(x.dtype, []))} if op == "PadV2" else {}
    check.op(op, input=x, paddings=draw.indices(paddings), **value)


def test_mirror_pad(draw, check):
    x = any_tensor(draw, "MirrorPad", min_rank=1, empty=0, limit=5000)
    mode = draw.choice(["REFLECT", "SYMMETRIC"])
    paddings = [draw.integers(2, 0, min(4, size - (mode == "REFLECT"))) for size in x.shape]
    check.op("MirrorPad", input=x, paddings=draw.indices(paddings), mode=mode)


def test_gather(draw, check):
    x = any_tensor(draw, "Gather", "Tparams", min_rank=1, empty=0, limit=5000)
    indices = draw.tensor(draw.index_dtype(), draw.shape(0, 2, limit=70), within=(0, len(x) - 1))
    check.op("Gather", params=draw.operand(x), indices=indices)


@pytest.mark.draws(3)
def test_gather_v2(draw, check):
    x = any_tensor(draw, "GatherV2", "Tparams", min_rank=1, empty=0, limit=5000)
    axis = draw.integer(0, x.ndim - 1)
    batch_dims = draw.integer(0, axis)
    shape = [*x.shape[:batch_dims], *draw.shape(0, 2, limit=70)]
    indices = draw.tensor(draw.index_dtype(), shape, within=(0, x.shape[axis] - 1))
    check.op(
        "GatherV2",
        params=x,
        indices=draw.operand(indices, constant=0.3),
        axis=draw.spelling(axis, x.ndim),
        batch_dims=batch_dims,
    )


def test_gather_out_of_range(draw, check):
    x = draw.tensor(shape=draw.shape(1, 3, empty=0, limit=1000))
    indices = draw.tensor(draw.index_dtype(), [draw.size(empty=0)], within=(0, len(x) - 1))
    indices[draw.axis(len(indices))] = draw.choice([-1, len(x), 2**31 - 1])
    check.op("GatherV2", invalid=True, params=x, indices=indices, axis=0)


def test_one_hot(draw, check):
    depth, dtype = draw.size(), draw.dtype("OneHot")
    index_dtype = draw.choice([np.uint8, np.int32, np.int64])
    indices = draw.tensor(index_dtype, draw.shape(0, 3, limit=500), within=(-2, depth + 1))
    check.op(
        "OneHot",
        indices=indices,
        depth=draw.indices(depth, dtypes.INT32),
        on_value=draw.operand(draw.tensor(dtype, [])),
        off_value=draw.operand(draw.tensor(dtype, [])),
        axis=draw.integer(-1, indices.ndim),
    )


def test_shape_arithmetic(draw, check):
    x = draw.tensor(shape=draw.shape(3, 4, empty=0, limit=5000))
    kept = draw.integer(1, x.ndim - 1)

    def flatten_and_number(x):
        shape = tf.shape(x)
        rows = tf.reduce_prod(shape[:kept])
        flat = tf.reshape(x, tf.stack([rows, tf.size(x) // rows]))
        numbers = tf.cast(tf.range(rows), x.dtype)[:, None]
        return tf.reshape(flat + numbers, shape), tf.fill(tf.concat([shape[kept:], [2]], 0), rows)

    check.graph(flatten_and_number, x)
