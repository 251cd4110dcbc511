"""Tensors whose rows differ in length."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tfkiln import _array_ops, dtypes, math, raw_ops
from tfkiln._composite import Composite
from tfkiln._shape import TensorShape
from tfkiln._tensor import Tensor, TensorLike, convert, convert_to_tensor
from tfkiln.dtypes import DType, DTypeLike

__all__ = ["RaggedTensor", "constant", "map_flat_values"]


def _elementwise(apply: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: map_flat_values(apply, *operands)


class RaggedTensor(Composite):
    """Row `i` is `values[row_splits[i]:row_splits[i + 1]]`. The values may be ragged too."""

    def __init__(self, values: TensorLike, row_splits: TensorLike) -> None:
        self.values: Any = values if isinstance(values, RaggedTensor) else convert(values)
        self.row_splits = _array_ops.cast(
            convert(row_splits, None, None, dtypes.int64), dtypes.int64
        )

    @classmethod
    def from_row_splits(cls, values: TensorLike, row_splits: TensorLike) -> RaggedTensor:
        made = cls(values, row_splits)
        if made.row_splits._output.has_value and (count := made.values.shape[0]) is not None:
            splits = made.row_splits.numpy()
            if not len(splits) or splits[0] or splits[-1] != count or (np.diff(splits) < 0).any():
                raise ValueError(f"the row splits must rise from 0 to {count}")
        return made

    @classmethod
    def from_row_lengths(cls, values: TensorLike, row_lengths: TensorLike) -> RaggedTensor:
        ends = math.cumsum(_array_ops.cast(row_lengths, dtypes.int64))
        return cls.from_row_splits(values, _array_ops.pad(ends, [[1, 0]]))

    @classmethod
    def from_value_rowids(
        cls, values: TensorLike, value_rowids: TensorLike, nrows: TensorLike = None
    ) -> RaggedTensor:
        rows = _array_ops.cast(value_rowids, dtypes.int64)
        count = math.maximum(math.reduce_max(rows) + 1, 0) if nrows is None else nrows
        return cls.from_row_lengths(
            values, math.unsorted_segment_sum(_array_ops.ones_like(rows), rows, count)
        )

    def _take_apart(self) -> tuple[Callable[..., Any], None, list[Any]]:
        return _ragged_of, None, [self.values, self.row_splits]

    @property
    def dtype(self) -> DType:
        return self.flat_values.dtype

    @property
    def flat_values(self) -> Tensor:
        return self.values.flat_values if isinstance(self.values, RaggedTensor) else self.values

    @property
    def nested_row_splits(self) -> tuple[Tensor, ...]:
        return self.row_splits, *getattr(self.values, "nested_row_splits", ())

    @property
    def ragged_rank(self) -> int:
        return len(self.nested_row_splits)

    @property
    def shape(self) -> TensorShape:
        splits = self.row_splits.shape[0]
        return TensorShape([splits and splits - 1, None, *self.values.shape[1:]])

    def nrows(self) -> Tensor:
        return _array_ops.size(self.row_splits, dtypes.int64) - 1

    def row_lengths(self) -> Tensor:
        return self.row_splits[1:] - self.row_splits[:-1]

    def with_flat_values(self, new_values: TensorLike) -> RaggedTensor:
        is_nested = isinstance(self.values, RaggedTensor)
        return RaggedTensor(
            self.values.with_flat_values(new_values) if is_nested else new_values, self.row_splits
        )

    def to_tensor(self, default_value: TensorLike = None) -> Tensor:
        """Pads the rows to the longest."""
        fill = _array_ops.zeros([], self.dtype) if default_value is None else default_value
        return raw_ops.RaggedTensorToTensor(
            shape=convert(-1, dtypes.int64),
            values=self.flat_values,
            default_value=fill,
            row_partition_tensors=list(self.nested_row_splits),
            row_partition_types=["ROW_SPLITS"] * self.ragged_rank,
        )

    def to_list(self) -> list[Any]:
        items = (
            self.values.to_list()
            if isinstance(self.values, RaggedTensor)
            else self.values.numpy().tolist()
        )
        return [items[start:end] for start, end in itertools.pairwise(self.row_splits.numpy())]

    def numpy(self) -> Any:
        rows = [row.numpy() for row in self]
        if len({len(row) for row in rows}) == 1 and self.ragged_rank == 1:
            return np.array(rows)
        return np.fromiter(rows, object, len(rows))

    def __getitem__(self, key: Any) -> Any:
        """Takes a row, which further indices then index, or a range of rows."""
        first, *rest = key if isinstance(key, tuple) else (key,)
        if not isinstance(first, slice):
            row = self.values[self.row_splits[:-1][first] : self.row_splits[1:][first]]
            return row[tuple(rest)] if rest else row
        if rest or first.step not in (None, 1):
            raise NotImplementedError(
                "only the rows of a ragged tensor can be sliced, in steps of one"
            )
        starts, ends = self.row_splits[:-1][first], self.row_splits[1:][first]
        lengths = ends - starts
        start = math.reduce_sum(starts[:1])
        return RaggedTensor.from_row_lengths(
            self.values[start : start + math.reduce_sum(lengths)], lengths
        )

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self.row_splits) - 1))

    __add__ = __radd__ = _elementwise(operator.add)
    __mul__ = __rmul__ = _elementwise(operator.mul)
    __sub__, __truediv__ = _elementwise(operator.sub), _elementwise(operator.truediv)
    __neg__ = _elementwise(operator.neg)

    def __repr__(self) -> str:
        if self.row_splits._output.has_value:
            return f"<tf.RaggedTensor {self.to_list()}>"
        return f"tf.RaggedTensor(values={self.values}, row_splits={self.row_splits})"


def _ragged_of(_: None, values: Any, row_splits: Tensor) -> RaggedTensor:
    return RaggedTensor(values, row_splits)


def map_flat_values(op: Callable[..., Any], *args: Any) -> Any:
    """Applies `op` to the values of ragged tensors that have the same rows, and to the rest."""
    ragged = [x for x in args if isinstance(x, RaggedTensor)]
    for other in ragged[1:]:
        for own, theirs in zip(ragged[0].nested_row_splits, other.nested_row_splits, strict=True):
            raw_ops.Assert(
                condition=math.reduce_all(own == theirs), data=["the ragged tensors' rows differ"]
            )
    result = op(*(x.flat_values if isinstance(x, RaggedTensor) else x for x in args))
    return ragged[0].with_flat_values(result) if ragged else result


def constant(pylist: Any, dtype: DTypeLike | None = None, ragged_rank: int | None = None) -> Any:
    """Each level of the nested lists below the first is ragged, or the next `ragged_rank` are."""
    is_nested = (
        [isinstance(row, list | tuple | np.ndarray) for row in pylist]
        if isinstance(pylist, list | tuple)
        else []
    )
    if ragged_rank == 0 or not any(is_nested):
        return convert_to_tensor(pylist, dtype)
    if not all(is_nested):
        raise ValueError("all the values must be nested equally deep")
    values = constant([x for row in pylist for x in row], dtype, ragged_rank and ragged_rank - 1)
    return RaggedTensor.from_row_lengths(values, [len(row) for row in pylist])
