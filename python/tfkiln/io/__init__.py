"""Files, and the decoding of their bytes."""

from tfkiln import raw_ops
from tfkiln._tensor import Tensor, TensorLike
from tfkiln.dtypes import DTypeLike
from tfkiln.io import gfile
from tfkiln.io._graphs import write_graph

__all__ = ["decode_raw", "gfile", "write_graph"]


def decode_raw(input_bytes: TensorLike, out_type: DTypeLike, little_endian: bool = True) -> Tensor:
    return raw_ops.DecodeRaw(bytes=input_bytes, out_type=out_type, little_endian=little_endian)
