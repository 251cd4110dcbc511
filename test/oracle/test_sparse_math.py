"""Slices, reductions and crosses of sparse tensors, and gradients of sparse segments."""

import numpy as np
import pytest
import tensorflow as tf

from harness.compare import ROUNDED, SUMMED
from harness.draw import Const
from harness.strings import strings

raw = tf.raw_ops


def sparse(draw, shape, dtype="float32"):
    indices = np.argwhere(draw.rng.random(shape) < draw.choice([0.1, 0.4, 0.8]))
    count = [len(indices)]
    values = strings(draw, count) if dtype == "string" else draw.tensor(dtype, count)
    return np.ascontiguousarray(indices), values, draw.indices(shape, np.int64)


def named(prefix, parts):
    return dict(zip([prefix + name for name in ("indices", "values", "shape")], parts, strict=True))


def small(draw, least=1):
    return draw.shape(least, 3, empty=0, limit=300)


@pytest.mark.parametrize(
    "op", ["SparseReduceSum", "SparseReduceMax", "SparseReduceSumSparse", "SparseReduceMaxSparse"]
)
def test_reduce(op, draw, check):
    shape = small(draw)
    axes = Const(np.int32(draw.axes(len(shape))))
    check.op(
        op,
        SUMMED,
        reduction_axes=axes,
        keep_dims=draw.chance(),
        **named("input_", sparse(draw, shape)),
    )


def test_slice(draw, check):
    shape = small(draw)
    start, size = (np.int64([draw.integer(0, n) for n in shape]) for _ in range(2))

    def with_gradient(indices, values, shape, start, size):
        part = raw.SparseSlice(indices=indices, values=values, shape=shape, start=start, size=size)
        return *part, raw.SparseSliceGrad(
            backprop_val_grad=part[1],
            input_indices=indices,
            input_start=start,
            output_indices=part[0],
        )

    check.graph(with_gradient, *sparse(draw, shape), start, size)


def test_split(draw, check):
    shape = small(draw)
    axis = draw.axis(len(shape))
    count = draw.integer(1, min(shape[axis], 4))
    check.op(
        "SparseSplit",
        split_dim=Const(np.int64(axis)),
        num_split=count,
        **named("", sparse(draw, shape, "string")),
    )


def test_concat(draw, check):
    shape, parts = small(draw), []
    axis = draw.axis(len(shape))
    for _ in range(draw.integer(2, 3)):
        shape[axis] = draw.integer(1, 4)
        parts.append(sparse(draw, shape))
    indices, values, shapes = map(list, zip(*parts, strict=True))
    check.op("SparseConcat", indices=indices, values=values, shapes=shapes, concat_dim=axis)


def test_add(draw, check):
    shape = small(draw)
    operands = named("a_", sparse(draw, shape)) | named("b_", sparse(draw, shape))

    def with_gradient(operands):
        indices, values, shape = raw.SparseAdd(thresh=0.5, **operands)
        return (
            indices,
            values,
            shape,
            *raw.SparseAddGrad(
                backprop_val_grad=values,
                a_indices=operands["a_indices"],
                b_indices=operands["b_indices"],
                sum_indices=indices,
            ),
        )

    check.graph(with_gradient, operands)


@pytest.mark.parametrize("op", ["SparseSparseMaximum", "SparseSparseMinimum"])
def test_extremes(op, draw, check):
    shape = small(draw)
    check.op(op, **named("a_", sparse(draw, shape)), **named("b_", sparse(draw, shape)))


@pytest.mark.parametrize(
    "op", ["SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv"]
)
def test_with_dense(op, draw, check):
    shape = small(draw)
    dense = draw.tensor(shape=draw.broadcastable(shape) or [1])
    check.op(op, ROUNDED, dense=dense, **named("sp_", sparse(draw, shape)))


def test_softmax(draw, check):
    check.op("SparseSoftmax", SUMMED, **named("sp_", sparse(draw, small(draw, 2))))


def test_fill_empty_rows_gradient(draw, check):
    places = np.int64(draw.shuffled(range(9))[: draw.integer(0, 9)])
    check.op(
        "SparseFillEmptyRowsGrad",
        SUMMED,
        reverse_index_map=places,
        grad_values=draw.tensor(shape=[9]),
    )


@pytest.mark.parametrize("op", ["SparseBincount", "RaggedBincount"])
def test_bincount(op, draw, check):
    indices, values, shape = sparse(draw, [4, 6], "int32")
    binary = draw.chance(0.3)
    weights = draw.tensor(shape=[0 if binary or draw.chance() else len(values)])
    layout = {"indices": indices, "dense_shape": shape}
    if op == "RaggedBincount":
        layout = {"splits": np.searchsorted(indices[:, 0], range(5))}
    size = Const(np.int32(draw.integer(1, 15)))
    check.op(
        op, SUMMED, values=abs(values), size=size, weights=weights, binary_output=binary, **layout
    )


@pytest.mark.draws(2)
@pytest.mark.parametrize("op", ["SparseCross", "SparseCrossV2", "SparseCrossHashed"])
def test_cross(op, draw, check):
    buckets, hashed = draw.choice([0, 1000]), draw.chance()
    kinds = ["string"] if op == "SparseCross" and not hashed else ["string", "int64"]
    columns = [sparse(draw, [3, 3], draw.choice(kinds)) for _ in range(draw.integer(1, 2))]
    indices, values, shapes = map(list, zip(*columns, strict=True))
    # TensorFlow takes dense integers only for a weak hash.
    is_weak = {"SparseCross": hashed, "SparseCrossHashed": not hashed}.get(op, True)
    dense = [draw.tensor("int64", [3, 2]) if is_weak and draw.chance() else strings(draw, [3, 2])]
    dtype = tf.int64 if hashed else tf.string
    options = {
        "SparseCross": {
            "hashed_output": hashed,
            "num_buckets": buckets,
            "hash_key": 77,
            "out_type": dtype,
            "internal_type": dtype,
        },
        "SparseCrossV2": {"sep": "+"},
        "SparseCrossHashed": {"num_buckets": buckets, "strong_hash": hashed, "salt": [3, 4]},
    }
    check.op(
        op,
        indices=indices,
        values=values,
        shapes=shapes,
        dense_inputs=dense[: draw.integer(0, 1)],
        **options[op],
    )


@pytest.mark.parametrize("version", ["", "V2"])
@pytest.mark.parametrize("kind", ["Sum", "Mean", "SqrtN"])
def test_segment_gradient(kind, version, draw, check):
    count = draw.size(empty=0)
    check.op(
        f"SparseSegment{kind}Grad{version}",
        SUMMED,
        grad=draw.tensor(shape=[5, *draw.shape(0, 2, empty=0, limit=50)]),
        indices=draw.tensor(draw.index_dtype(), [count], within=(0, 8)),
        segment_ids=np.sort(draw.tensor(draw.index_dtype(), [count], within=(0, 4))),
        **{"dense_output_dim0" if version else "output_dim0": Const(np.int32(9))},
    )


def test_segment_join(draw, check):
    ids = draw.tensor(draw.index_dtype(), draw.integers(draw.integer(1, 2), 1, 3), within=(0, 3))
    texts = strings(draw, [*ids.shape, *draw.choice([[], [2]])])
    check.op("UnsortedSegmentJoin", inputs=texts, segment_ids=ids, num_segments=4, separator="-")
