"""Ops that TensorFlow no longer writes, but that stored graphs hold."""

import numpy as np
import pytest
import tensorflow as tf

from harness.compare import COMPOUNDED, SUMMED
from harness.draw import Const

raw = tf.raw_ops


@pytest.mark.parametrize("op", ["FusedPadConv2D", "FusedResizeAndPadConv2D"])
def test_fused_convolution(op, draw, check):
    """Of a larger batch, TensorFlow's kernel repeats the first image."""
    resize = {
        "size": Const(np.int32(draw.integers(2, 4, 9))),
        "resize_align_corners": draw.chance(),
    }
    check.op(
        op,
        SUMMED,
        input=draw.tensor(shape=[1, 5, 6, 3]),
        paddings=Const(np.int32([[0, 0], draw.integers(2, 0, 2), draw.integers(2, 0, 2), [0, 0]])),
        filter=draw.tensor(shape=[*draw.integers(2, 1, 3), 3, 4]),
        mode=draw.choice(["REFLECT", "SYMMETRIC"]),
        strides=[1, *draw.integers(2, 1, 2), 1],
        padding=draw.choice(["SAME", "VALID"]),
        **(resize if "Resize" in op else {}),
    )


def test_global_normalization(draw, check):
    options = {"variance_epsilon": 0.001, "scale_after_normalization": draw.chance()}

    def normalize(t, dy, m, v, beta, gamma):
        inputs = {"t": t, "m": m, "v": v, "gamma": gamma, **options}
        return (
            raw.BatchNormWithGlobalNormalization(beta=beta, **inputs),
            *raw.BatchNormWithGlobalNormalizationGrad(backprop=dy, **inputs),
        )

    images = [draw.tensor(shape=[2, 3, 4, 5]) for _ in range(2)]
    vectors = [draw.tensor(shape=[5], within=(0.5, 2)) for _ in range(4)]
    check.v1_graph(normalize, *images, *vectors, tolerance=COMPOUNDED, producer=8)


def test_tensor_array_v2(draw, check):
    def shuffle(x, order):
        handle = raw.TensorArrayV2(size=4, dtype=x.dtype, clear_after_read=False)
        flow = raw.TensorArrayScatterV2(handle=handle, indices=order, value=x[:3], flow_in=0.0)
        flow = raw.TensorArrayWriteV2(handle=handle, index=3, value=x[3], flow_in=flow)
        use = {"handle": handle, "flow_in": flow}
        return (
            raw.TensorArrayReadV2(index=order[0], dtype=x.dtype, **use),
            raw.TensorArrayGatherV2(indices=[3, 0], dtype=x.dtype, **use),
            *raw.TensorArrayConcatV2(dtype=x.dtype, **use),
            raw.TensorArraySizeV2(**use),
        )

    x = draw.tensor(shape=[4, *draw.shape(1, 2, empty=0, limit=100)])
    check.v1_graph(shuffle, x, np.int32(draw.shuffled(range(3))), producer=25)


def test_stack(draw, check):
    def swap(x, y):
        handle = raw.Stack(elem_type=x.dtype)
        with tf.control_dependencies([raw.StackPush(handle=handle, elem=x)]):
            pushed = raw.StackPush(handle=handle, elem=y)
        with tf.control_dependencies([pushed]):
            first = raw.StackPop(handle=handle, elem_type=x.dtype)
        with tf.control_dependencies([first]):
            return first, raw.StackPop(handle=handle, elem_type=x.dtype)

    check.v1_graph(swap, *(draw.tensor(shape=draw.shape(2, 2, limit=100)) for _ in "xy"))


def test_data_formats(draw, check):
    source, target = draw.shuffled(draw.choice([["NHWC", "NCHW", "HWNC"], ["NDHWC", "NCDHW"]]))[:2]
    formats, rank = {"src_format": source, "dst_format": target}, len(source)
    check.op("DataFormatDimMap", x=draw.tensor("int32", [5], within=(-rank, rank - 1)), **formats)
    shape = [draw.choice([rank, rank - 2]), *draw.choice([[], [2]])]
    check.op("DataFormatVecPermute", x=draw.tensor(draw.index_dtype(), shape), **formats)
