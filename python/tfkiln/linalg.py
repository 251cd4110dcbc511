"""Products, decompositions and solvers, over the matrices in the last two axes."""

from __future__ import annotations

import string
from collections.abc import Sequence
from typing import Any

from tfkiln import _array_ops, _context, dtypes, math, raw_ops
from tfkiln._clipping import global_norm
from tfkiln._tensor import Tensor, TensorLike, convert
from tfkiln.dtypes import DTypeLike

__all__ = [
    "adjoint",
    "band_part",
    "cholesky",
    "cross",
    "det",
    "diag",
    "diag_part",
    "eigh",
    "eigvalsh",
    "einsum",
    "eye",
    "global_norm",
    "inv",
    "lstsq",
    "matmul",
    "matrix_transpose",
    "matvec",
    "norm",
    "qr",
    "set_diag",
    "slogdet",
    "solve",
    "svd",
    "tensordot",
    "trace",
    "triangular_solve",
]

# Products


def matmul(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    *,
    name: str | None = None,
) -> Tensor:
    """The product of matrices, or of batches of them, which broadcast."""
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("an operand cannot be both transposed and adjoint")
    x, y = math._pair(a, b)
    flip_x, flip_y = transpose_a or adjoint_a, transpose_b or adjoint_b
    # A trace compiles both ops alike, so it need not infer the ranks.
    if _context.thread.trace is None and x.ndim == y.ndim == 2:
        x, y = math.conj(x) if adjoint_a else x, math.conj(y) if adjoint_b else y
        return raw_ops.MatMul(
            a=x, b=y, transpose_a=flip_x or None, transpose_b=flip_y or None, name=name
        )
    x, y = math.conj(x) if transpose_a else x, math.conj(y) if transpose_b else y
    return raw_ops.BatchMatMulV2(x=x, y=y, adj_x=flip_x or None, adj_y=flip_y or None, name=name)


def matvec(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    *,
    name: str | None = None,
) -> Tensor:
    matrix, vector = math._pair(a, b)
    product = matmul(matrix, _array_ops.expand_dims(vector, -1), transpose_a, adjoint_a=adjoint_a)
    return _array_ops.squeeze(product, -1, name)


def einsum(equation: str, *inputs: TensorLike, name: str | None = None) -> Tensor:
    """A sum of products in Einstein's notation. The operands are contracted from the left."""
    left, arrow, result = "".join(equation.split()).partition("->")
    terms, operands = left.split(","), list(inputs)
    if len(terms) != len(operands):
        raise ValueError(f"'{equation}' has {len(terms)} operands, but {len(operands)} were given")
    if not arrow:
        once = sorted(label for label in left if label.isalpha() and left.count(label) == 1)
        result = "..." * ("..." in left) + "".join(once)
    while len(terms) > 2:
        pair, later = ",".join(terms[:2]), "".join(terms[2:]) + result
        kept = [label for label in dict.fromkeys(pair) if label.isalpha() and label in later]
        term = "..." * ("..." in pair) + "".join(kept)
        operands[:2] = [raw_ops.Einsum(inputs=operands[:2], equation=f"{pair}->{term}")]
        terms[:2] = [term]
    return raw_ops.Einsum(inputs=operands, equation=f"{','.join(terms)}->{result}", name=name)


def tensordot(
    a: TensorLike, b: TensorLike, axes: int | Sequence[Any], name: str | None = None
) -> Tensor:
    """Sums over the last `axes` of `a` and the first of `b`, or over two lists of axes."""
    x, y = math._pair(a, b)
    labels = iter(string.ascii_letters)
    left, right = [next(labels) for _ in x.shape], [next(labels) for _ in y.shape]
    if isinstance(axes, int):
        if not 0 <= axes <= min(len(left), len(right)):
            raise ValueError(f"cannot sum over {axes} axes of {x.shape} and {y.shape}")
        axes = range(-axes, 0), range(axes)
    for i, j in zip(*map(_array_ops.as_sizes, axes), strict=True):
        if not x.shape[i:][:1].is_compatible_with(y.shape[j:][:1]):
            raise ValueError(f"axis {i} of {x.shape} does not match axis {j} of {y.shape}")
        right[j] = left[i]
    free = [label for label in left + right if (label in left) != (label in right)]
    return einsum(f"{''.join(left)},{''.join(right)}->{''.join(free)}", x, y, name=name)


def cross(a: TensorLike, b: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.Cross(a=a, b=b, name=name)


def norm(
    tensor: TensorLike,
    ord: str | float = "euclidean",
    axis: int | Sequence[int] | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """A vector norm or, for two axes, the Frobenius norm."""
    x = convert(tensor)
    if isinstance(axis, Sequence) and len(axis) > 1 and ord not in ("euclidean", "fro"):
        raise NotImplementedError("of the matrix norms, there is only the Frobenius norm")
    sizes, keep = math.abs(x), bool(keepdims)
    if ord in ("euclidean", "fro", 2):
        result = math.sqrt(math.reduce_sum(sizes * sizes, axis, keep))
    elif isinstance(ord, str) or ord <= 0:
        raise ValueError(f"the order is 'euclidean', 'fro' or a positive number, not {ord!r}")
    elif ord == float("inf"):
        result = math.reduce_max(sizes, axis, keep)
    elif ord == 1:
        result = math.reduce_sum(sizes, axis, keep)
    else:
        result = math.reduce_sum(sizes**ord, axis, keep) ** (1 / ord)
    return math._named(_array_ops.cast(result, x.dtype), name)


# Parts of matrices


def eye(
    num_rows: TensorLike,
    num_columns: TensorLike = None,
    batch_shape: Sequence[int] | None = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    columns = num_rows if num_columns is None else num_columns
    return band_part(_array_ops.ones([*(batch_shape or ()), num_rows, columns], dtype), 0, 0, name)


def matrix_transpose(a: TensorLike, name: str | None = None, conjugate: bool = False) -> Tensor:
    x = convert(a)
    if len(x.shape) < 2:
        raise ValueError(f"expected matrices, but got the shape {x.shape}")
    *batch, rows, columns = range(len(x.shape))
    return _array_ops.transpose(x, [*batch, columns, rows], conjugate, name)


def adjoint(matrix: TensorLike, name: str | None = None) -> Tensor:
    return matrix_transpose(matrix, name, conjugate=True)


def band_part(
    input: TensorLike, num_lower: TensorLike, num_upper: TensorLike, name: str | None = None
) -> Tensor:
    return raw_ops.MatrixBandPart(input=input, num_lower=num_lower, num_upper=num_upper, name=name)


def diag(diagonal: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.MatrixDiag(diagonal=diagonal, name=name)


def diag_part(input: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.MatrixDiagPart(input=input, name=name)


def set_diag(input: TensorLike, diagonal: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.MatrixSetDiag(input=input, diagonal=diagonal, name=name)


def trace(x: TensorLike, name: str | None = None) -> Tensor:
    return math.reduce_sum(diag_part(x), -1, name=name)


# Decompositions and solvers


def cholesky(input: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.Cholesky(input=input, name=name)


def det(input: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.MatrixDeterminant(input=input, name=name)


def slogdet(input: TensorLike, name: str | None = None) -> tuple[Tensor, Tensor]:
    return raw_ops.LogMatrixDeterminant(input=input, name=name)


def inv(input: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
    return raw_ops.MatrixInverse(input=input, adjoint=adjoint, name=name)


def solve(
    matrix: TensorLike, rhs: TensorLike, adjoint: bool = False, name: str | None = None
) -> Tensor:
    return raw_ops.MatrixSolve(matrix=matrix, rhs=rhs, adjoint=adjoint, name=name)


def triangular_solve(
    matrix: TensorLike,
    rhs: TensorLike,
    lower: bool = True,
    adjoint: bool = False,
    name: str | None = None,
) -> Tensor:
    return raw_ops.MatrixTriangularSolve(
        matrix=matrix, rhs=rhs, lower=lower, adjoint=adjoint, name=name
    )


def lstsq(
    matrix: TensorLike,
    rhs: TensorLike,
    l2_regularizer: float = 0.0,
    fast: bool = True,
    name: str | None = None,
) -> Tensor:
    return raw_ops.MatrixSolveLs(
        matrix=matrix, rhs=rhs, l2_regularizer=l2_regularizer, fast=fast, name=name
    )


def qr(
    input: TensorLike, full_matrices: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    return raw_ops.Qr(input=input, full_matrices=full_matrices, name=name)


def svd(
    tensor: TensorLike,
    full_matrices: bool = False,
    compute_uv: bool = True,
    name: str | None = None,
) -> Any:
    """The singular values and, with `compute_uv`, the left and right singular vectors."""
    s, u, v = raw_ops.Svd(
        input=tensor, compute_uv=compute_uv, full_matrices=full_matrices, name=name
    )
    return (math.real(s), u, v) if compute_uv else math.real(s)


def eigh(tensor: TensorLike, name: str | None = None) -> tuple[Tensor, Tensor]:
    values, vectors = raw_ops.SelfAdjointEigV2(input=tensor, name=name)
    return values, vectors


def eigvalsh(tensor: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.SelfAdjointEigV2(input=tensor, compute_v=False, name=name).e
