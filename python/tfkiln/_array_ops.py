"""Functions that create tensors, or rearrange their elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfkiln import dtypes, raw_ops
from tfkiln._shape import ShapeLike, TensorShape
from tfkiln._tensor import Tensor, TensorLike, constant, convert, first_operand, is_tensor
from tfkiln.dtypes import DType, DTypeLike, as_dtype

newaxis = None


def axes_of(x: Tensor) -> TensorLike:
    """All the axes of `x`. Where its shape would have to be inferred, the compiler folds them."""
    if x._output.has_value:
        return np.arange(len(x.shape), dtype=np.int32)
    return raw_ops.Range(start=0, limit=rank(x), delta=1)


def as_sizes(shape: TensorLike) -> TensorLike:
    """A vector of sizes, for which a single size may stand."""
    return [shape] if isinstance(shape, int | np.integer) else shape


# Creation


def _filled(shape: TensorLike, one: bool, dtype: DType, name: str | None) -> Tensor:
    value = np.array(b"" if dtype is dtypes.string and not one else one, dtype.as_numpy_dtype)
    sizes = as_sizes(shape)
    # A small constant needs no kernel.
    is_known = first_operand([sizes]) is None and None not in list(sizes)
    if is_known and min(sizes, default=0) >= 0 and math.prod(sizes) < 1000:
        return constant(np.broadcast_to(value, tuple(sizes)), name=name)
    return fill(sizes, value, name)


def zeros(shape: TensorLike, dtype: DTypeLike = dtypes.float32, name: str | None = None) -> Tensor:
    return _filled(shape, False, as_dtype(dtype), name)


def ones(shape: TensorLike, dtype: DTypeLike = dtypes.float32, name: str | None = None) -> Tensor:
    return _filled(shape, True, as_dtype(dtype), name)


def fill(dims: TensorLike, value: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.Fill(dims=dims, value=value, name=name)


def zeros_like(
    input: TensorLike, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    if dtype is None:
        return raw_ops.ZerosLike(x=input, name=name)
    return zeros(shape(input), dtype, name)


def ones_like(input: TensorLike, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    if dtype is None:
        return raw_ops.OnesLike(x=input, name=name)
    return ones(shape(input), dtype, name)


def range(
    start: TensorLike,
    limit: TensorLike = None,
    delta: TensorLike = 1,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """As Python's `range`. By default it has the widest of its arguments' dtypes."""
    bounds: list[Any] = [0, start, delta] if limit is None else [start, limit, delta]
    if dtype is None:
        order = [dtypes.int32, dtypes.int64, dtypes.float16, dtypes.bfloat16, dtypes.float32]
        widths = {dtype: i for i, dtype in enumerate([*order, dtypes.float64])}
        bounds = [convert(bound) for bound in bounds]
        dtype = max((bound.dtype for bound in bounds), key=lambda found: widths.get(found, -1))
    wanted = as_dtype(dtype)
    first, last, step = [cast(x, wanted) if is_tensor(x) else convert(x, wanted) for x in bounds]
    return raw_ops.Range(start=first, limit=last, delta=step, name=name)


def linspace(
    start: TensorLike, stop: TensorLike, num: TensorLike, name: str | None = None
) -> Tensor:
    """`num` evenly spaced values along a new first axis. Integers give float64."""
    first = convert(start)
    last = convert(stop, first.dtype)
    if first.dtype.is_integer:
        first, last = cast(first, dtypes.float64), cast(last, dtypes.float64)
    # Unlike the op LinSpace, this has a gradient.
    count = convert(num, None, first._owner)
    intervals = raw_ops.Maximum(x=count - 1, y=1)
    step = (last - first) / cast(intervals, first.dtype)
    index = reshape(range(count), concat([[-1], ones_like(shape(step))], 0))
    return where(index == intervals, last, first + step * cast(index, first.dtype), name)


def one_hot(
    indices: TensorLike,
    depth: TensorLike,
    on_value: TensorLike = None,
    off_value: TensorLike = None,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    if dtype is None:
        given = off_value if on_value is None else on_value
        dtype = dtypes.float32 if given is None else convert(given).dtype
    wanted = as_dtype(dtype)
    on = convert(True if on_value is None else on_value, wanted)
    off = convert(False if off_value is None else off_value, wanted)
    return raw_ops.OneHot(
        indices=indices, depth=depth, on_value=on, off_value=off, axis=axis, name=name
    )


# Dtypes and shapes


def cast(x: TensorLike, dtype: DTypeLike, name: str | None = None) -> Tensor:
    tensor = convert(x)
    if tensor.dtype is as_dtype(dtype):
        return tensor
    return raw_ops.Cast(x=tensor, DstT=dtype, name=name)


def bitcast(input: TensorLike, type: DTypeLike, name: str | None = None) -> Tensor:
    return raw_ops.Bitcast(input=input, type=type, name=name)


def identity(input: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.Identity(input=input, name=name)


def stop_gradient(input: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.StopGradient(input=input, name=name)


def ensure_shape(x: TensorLike, shape: ShapeLike, name: str | None = None) -> Tensor:
    return raw_ops.EnsureShape(input=x, shape=TensorShape(shape), name=name)


def shape(input: TensorLike, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    return raw_ops.Shape(input=input, out_type=out_type, name=name)


def size(input: TensorLike, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    return raw_ops.Size(input=input, out_type=out_type, name=name)


def rank(input: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.Rank(input=input, name=name)


def reshape(tensor: TensorLike, shape: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.Reshape(tensor=tensor, shape=as_sizes(shape), name=name)


def expand_dims(input: TensorLike, axis: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.ExpandDims(input=input, axis=axis, name=name)


def squeeze(
    input: TensorLike, axis: int | Sequence[int] | None = None, name: str | None = None
) -> Tensor:
    return raw_ops.Squeeze(input=input, axis=as_sizes(axis), name=name)


def broadcast_to(input: TensorLike, shape: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.BroadcastTo(input=input, shape=shape, name=name)


# Layout


def transpose(
    a: TensorLike, perm: TensorLike = None, conjugate: bool = False, name: str | None = None
) -> Tensor:
    """Permutes the axes, or by default reverses them."""
    tensor = convert(a)
    op = raw_ops.ConjugateTranspose if conjugate and tensor.dtype.is_complex else raw_ops.Transpose
    return op(x=tensor, perm=axes_of(tensor)[::-1] if perm is None else perm, name=name)


def concat(values: Sequence[TensorLike], axis: TensorLike, name: str | None = None) -> Tensor:
    if not isinstance(values, list | tuple):
        return identity(values, name)
    if len(values) == 1:
        return identity(values[0], name)
    return raw_ops.ConcatV2(values=values, axis=axis, name=name)


def stack(values: Sequence[TensorLike], axis: int = 0, name: str | None = None) -> Tensor:
    return raw_ops.Pack(values=list(values), axis=axis, name=name)


def unstack(
    value: TensorLike, num: int | None = None, axis: int = 0, name: str | None = None
) -> list[Tensor]:
    tensor = convert(value)
    if num is None:
        sizes = tensor.shape
        if sizes and not -len(sizes) <= axis < len(sizes):
            raise ValueError(f"the shape {sizes} has no axis {axis}")
        if (num := sizes[axis]) is None:
            raise ValueError(f"axis {axis} of the shape {sizes} has no known size; pass num=")
    return raw_ops.Unpack(value=tensor, num=num, axis=axis, name=name)


def split(
    value: TensorLike, num_or_size_splits: TensorLike, axis: int = 0, *, name: str | None = None
) -> list[Tensor]:
    """Cuts an axis into a number of equal parts, or into parts of the given sizes."""
    parts = num_or_size_splits
    if isinstance(parts, int | np.integer):
        return raw_ops.Split(axis=axis, value=value, num_split=int(parts), name=name)
    return raw_ops.SplitV(
        value=value, size_splits=parts, axis=axis, num_split=len(parts), name=name
    )


def tile(input: TensorLike, multiples: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.Tile(input=input, multiples=multiples, name=name)


def reverse(tensor: TensorLike, axis: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.ReverseV2(tensor=tensor, axis=axis, name=name)


def roll(input: TensorLike, shift: TensorLike, axis: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.Roll(input=input, shift=shift, axis=axis, name=name)


def pad(
    tensor: TensorLike,
    paddings: TensorLike,
    mode: str = "CONSTANT",
    constant_values: TensorLike = 0,
    name: str | None = None,
) -> Tensor:
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return raw_ops.MirrorPad(input=tensor, paddings=paddings, mode=mode, name=name)
    if mode != "CONSTANT":
        raise ValueError(f"the mode is CONSTANT, REFLECT or SYMMETRIC, not {mode}")
    if isinstance(constant_values, int) and constant_values == 0:
        return raw_ops.Pad(input=tensor, paddings=paddings, name=name)
    return raw_ops.PadV2(
        input=tensor, paddings=paddings, constant_values=constant_values, name=name
    )


# Selection


def slice(
    input_: TensorLike, begin: TensorLike, size: TensorLike, name: str | None = None
) -> Tensor:
    return raw_ops.Slice(input=input_, begin=begin, size=size, name=name)


def gather(
    params: TensorLike,
    indices: TensorLike,
    *,
    axis: TensorLike = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Tensor:
    return raw_ops.GatherV2(
        params=params,
        indices=indices,
        axis=batch_dims if axis is None else axis,
        batch_dims=batch_dims,
        name=name,
    )


def gather_nd(params: TensorLike, indices: TensorLike, *, name: str | None = None) -> Tensor:
    return raw_ops.GatherNd(params=params, indices=indices, name=name)


def scatter_nd(
    indices: TensorLike, updates: TensorLike, shape: TensorLike, name: str | None = None
) -> Tensor:
    return raw_ops.ScatterNd(indices=indices, updates=updates, shape=shape, name=name)


def tensor_scatter_nd_sub(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    return raw_ops.TensorScatterSub(tensor=tensor, indices=indices, updates=updates, name=name)


def tensor_scatter_nd_max(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    return raw_ops.TensorScatterMax(tensor=tensor, indices=indices, updates=updates, name=name)


def tensor_scatter_nd_min(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    return raw_ops.TensorScatterMin(tensor=tensor, indices=indices, updates=updates, name=name)


def meshgrid(*args: TensorLike, indexing: str = "xy") -> list[Tensor]:
    if indexing not in ("xy", "ij"):
        raise ValueError('indexing is "xy" or "ij"')
    axes = [axis for axis, _ in enumerate(args)]
    if indexing == "xy" and len(args) > 1:
        axes[:2] = 1, 0
    sizes = stack([size(args[axis]) for axis in axes])
    return [
        broadcast_to(reshape(x, [-1 if other == axis else 1 for other in sorted(axes)]), sizes)
        for x, axis in zip(args, axes, strict=True)
    ]


def tensor_scatter_nd_update(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    return raw_ops.TensorScatterUpdate(tensor=tensor, indices=indices, updates=updates, name=name)


def tensor_scatter_nd_add(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    return raw_ops.TensorScatterAdd(tensor=tensor, indices=indices, updates=updates, name=name)


def where(
    condition: TensorLike, x: TensorLike = None, y: TensorLike = None, name: str | None = None
) -> Tensor:
    """Chooses between `x` and `y`, or without them gives the coordinates of what is true."""
    if (x is None) != (y is None):
        raise ValueError("give both x and y, or neither")
    if x is None:
        return raw_ops.Where(condition=convert(condition), name=name)
    return raw_ops.SelectV2(condition=condition, t=x, e=y, name=name)


def boolean_mask(
    tensor: TensorLike, mask: TensorLike, axis: int | None = None, name: str | None = None
) -> Tensor:
    """The slices where `mask` is true. It covers the axes from `axis` on, which become one."""
    return convert(tensor)._masked(mask, axis or 0, name)


def unique(x: TensorLike, out_idx: DTypeLike = dtypes.int32, name: str | None = None) -> Any:
    """The distinct values `y`, in order of appearance, and the index `idx` of each element."""
    return raw_ops.Unique(x=x, out_idx=out_idx, name=name)


def print(*inputs: Any, summarize: int = 3, sep: str = " ", end: str = "\n") -> Any:
    """Prints to standard error each time that it runs, unlike Python's `print` in a trace."""
    marker = "\0"
    words = [marker if is_tensor(x) else str(x).replace(marker, "") for x in inputs]
    text = raw_ops.StringFormat(
        inputs=[x for x in inputs if is_tensor(x)],
        template=sep.join(words),
        placeholder=marker,
        summarize=summarize,
    )
    return raw_ops.PrintV2(input=text, end=end)
