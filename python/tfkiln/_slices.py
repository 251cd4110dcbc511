"""Gradients that are zero outside some rows."""

from __future__ import annotations

from typing import Any, Self

from tfkiln import _native, raw_ops
from tfkiln._operand import Operand
from tfkiln._shape import TensorShape
from tfkiln._tensor import Tensor, TensorLike, convert
from tfkiln.dtypes import DType


class IndexedSlices(Operand[Tensor]):
    """Some rows of a tensor. Given its `dense_shape`, it serves wherever that tensor would."""

    values: Any
    indices: Any
    dense_shape: Any
    _known: TensorShape

    # Not `__init__`, which a pickle of this as a named tuple does not call.
    def __new__(
        cls, values: TensorLike, indices: TensorLike, dense_shape: TensorLike = None
    ) -> Self:
        self = super().__new__(cls)
        self.values, self.indices, self.dense_shape = values, indices, dense_shape
        self._known = TensorShape(None)
        return self

    @property
    def _owner(self) -> _native.Environment:  # type: ignore[override]
        return convert(self.values)._owner

    @property
    def dtype(self) -> DType:
        return convert(self.values).dtype

    @property
    def shape(self) -> TensorShape:
        if self._known or self.dense_shape is None:
            return self._known
        sizes = convert(self.dense_shape)
        return TensorShape(sizes.numpy().tolist() if sizes._output.has_value else None)

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        if self.dense_shape is None:
            raise ValueError("an IndexedSlices without a dense_shape cannot become a tensor")
        rows = self._known[0] if self._known else None
        return raw_ops.UnsortedSegmentSum(
            data=self.values,
            segment_ids=self.indices,
            num_segments=convert(self.dense_shape)[0] if rows is None else rows,
        )

    def _with_values(self, values: Tensor) -> IndexedSlices:
        changed = IndexedSlices(values, self.indices, self.dense_shape)
        changed._known = self._known
        return changed

    def __len__(self) -> int:
        return len(convert(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return IndexedSlices, (self.values, self.indices, self.dense_shape)

    def __repr__(self) -> str:
        parts = f"indices={self.indices}, values={self.values}, dense_shape={self.dense_shape}"
        return f"IndexedSlices({parts})"


def from_native(gradient: _native.Gradient, source: Any) -> Tensor | IndexedSlices:
    values = Tensor(gradient.values, source._owner)
    if gradient.rows is None:
        return values
    shape = source.shape
    sizes = (
        convert(shape.as_list(), None, source._owner)
        if shape.is_fully_defined()
        else raw_ops.Shape(input=source)
    )
    slices = IndexedSlices(values, Tensor(gradient.rows, source._owner), sizes)
    slices._known = shape
    return slices


def to_native(gradient: TensorLike, source: Any) -> _native.Gradient:
    if isinstance(gradient, IndexedSlices):
        rows = convert(gradient.indices, None, source._owner)._output
        return _native.Gradient(convert(gradient.values, source.dtype, source._owner)._output, rows)
    return _native.Gradient(convert(gradient, source.dtype, source._owner)._output, None)
