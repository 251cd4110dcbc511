"""Bounds on the norms of gradients."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tfkiln import math
from tfkiln._array_ops import where
from tfkiln._slices import IndexedSlices
from tfkiln._tensor import Tensor, TensorLike, convert


def _values(x: TensorLike) -> Tensor:
    return convert(x.values if isinstance(x, IndexedSlices) else x)


def _like(x: TensorLike, values: Tensor) -> Any:
    return x._with_values(values) if isinstance(x, IndexedSlices) else values


def clip_by_norm(t: TensorLike, clip_norm: TensorLike, axes: TensorLike = None) -> Any:
    values = _values(t)
    squares = math.reduce_sum(values * values, axes, keepdims=True)
    # The root of zero would have no finite gradient.
    norm = where(squares > 0, math.sqrt(where(squares > 0, squares, 1)), squares)
    return _like(t, values * clip_norm / math.maximum(norm, clip_norm))


def global_norm(t_list: Iterable[TensorLike]) -> Tensor:
    return math.sqrt(
        math.add_n([math.reduce_sum(math.square(_values(t))) for t in t_list if t is not None])
    )


def clip_by_global_norm(
    t_list: Iterable[TensorLike], clip_norm: TensorLike, use_norm: TensorLike = None
) -> tuple[list[Any], Tensor]:
    """The scaled tensors, and their norm before. If that is not finite, all become NaN."""
    tensors = list(t_list)
    norm = global_norm(tensors) if use_norm is None else convert(use_norm)
    scale = clip_norm * math.minimum(1 / norm, 1 / convert(clip_norm, norm.dtype)) + (norm - norm)
    return [None if t is None else _like(t, _values(t) * scale) for t in tensors], norm
