"""Tensors of which only some elements are stored."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfkiln import _array_ops, dtypes, raw_ops
from tfkiln._composite import Composite
from tfkiln._shape import TensorShape
from tfkiln._tensor import Tensor, TensorLike, convert, convert_to_tensor

__all__ = ["SparseTensor", "from_dense", "reorder", "sparse_dense_matmul", "to_dense"]


class SparseTensor(Composite):
    """Each row of `indices` is the position of one of `values`."""

    def __init__(self, indices: TensorLike, values: TensorLike, dense_shape: TensorLike) -> None:
        self.indices = convert_to_tensor(indices, dtypes.int64)
        self.values = convert(values)
        self.dense_shape = convert_to_tensor(dense_shape, dtypes.int64)
        if not self.indices.shape.is_compatible_with(
            [self.values.shape[0], self.dense_shape.shape[0]]
        ):
            raise ValueError("`indices` needs a row for each value, and a column for each axis")

    def _take_apart(self) -> tuple[Callable[..., Any], None, list[Any]]:
        return _sparse_of, None, [self.indices, self.values, self.dense_shape]

    @property
    def dtype(self) -> dtypes.DType:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        if self.dense_shape._output.has_value:
            return TensorShape(self.dense_shape.numpy().tolist())
        rank = self.dense_shape.shape[0]
        return TensorShape(None if rank is None else [None] * rank)

    def with_values(self, new_values: TensorLike) -> SparseTensor:
        return SparseTensor(self.indices, new_values, self.dense_shape)

    def __repr__(self) -> str:
        parts = f"indices={self.indices}, values={self.values}, dense_shape={self.dense_shape}"
        return f"SparseTensor({parts})"


def _sparse_of(_: None, *parts: Tensor) -> SparseTensor:
    return SparseTensor(*parts)


def to_dense(
    sp_input: SparseTensor, default_value: TensorLike = None, validate_indices: bool = True
) -> Tensor:
    return raw_ops.SparseToDense(
        sparse_indices=sp_input.indices,
        output_shape=sp_input.dense_shape,
        sparse_values=sp_input.values,
        default_value=_array_ops.zeros([], sp_input.dtype)
        if default_value is None
        else default_value,
        validate_indices=validate_indices,
    )


def from_dense(tensor: TensorLike) -> SparseTensor:
    x = convert(tensor)
    indices = _array_ops.where(x != _array_ops.zeros([], x.dtype))
    return SparseTensor(
        indices, _array_ops.gather_nd(x, indices), _array_ops.shape(x, dtypes.int64)
    )


def reorder(sp_input: SparseTensor) -> SparseTensor:
    """The same elements, in row-major order."""
    indices, values = raw_ops.SparseReorder(
        input_indices=sp_input.indices,
        input_values=sp_input.values,
        input_shape=sp_input.dense_shape,
    )
    return SparseTensor(indices, values, sp_input.dense_shape)


def sparse_dense_matmul(
    sp_a: SparseTensor, b: TensorLike, adjoint_a: bool = False, adjoint_b: bool = False
) -> Tensor:
    return raw_ops.SparseTensorDenseMatMul(
        a_indices=sp_a.indices,
        a_values=sp_a.values,
        a_shape=sp_a.dense_shape,
        b=b,
        adjoint_a=adjoint_a,
        adjoint_b=adjoint_b,
    )
