"""Decompositions, solvers and Fourier transforms."""

import numpy as np
import pytest
import tensorflow as tf

from harness.compare import COMPOUNDED, SUMMED
from harness.references import raw_op

INEXACT = ["float32", "float64", "complex64", "complex128"]


def normal(draw, shape, dtype):
    values = draw.rng.normal(size=[2, *shape])
    return (values[0] + 1j * values[1] if np.dtype(dtype).kind == "c" else values[0]).astype(dtype)


def batch_shape(draw):
    return [draw.choice([0, 1, 1, 2, 2, 3, 3]) for _ in range(draw.integer(0, 2))]


def side(draw):
    return draw.choice([0, 1, 2, 3, 4, 5, 7, 17, 20])


def conditioned(draw, batch, rows, columns, dtype):
    """Matrices whose singular values are distinct, and between 1 and 3."""
    count = min(rows, columns)
    u, v = (np.linalg.qr(normal(draw, [*batch, n, count], dtype))[0] for n in (rows, columns))
    return ((u * np.linspace(1, 3, count)) @ v.swapaxes(-1, -2)).astype(dtype)


def square(draw):
    size = side(draw)
    return conditioned(draw, batch_shape(draw), size, size, draw.choice(INEXACT))


def rectangular(draw):
    return conditioned(draw, batch_shape(draw), side(draw), side(draw), draw.choice(INEXACT))


def positive_definite(draw):
    a = square(draw)
    return a @ a.conj().swapaxes(-1, -2)


def right_side(draw, a, batch=None):
    batch = a.shape[:-2] if batch is None else batch
    return normal(draw, [*batch, a.shape[-2], draw.integer(1, 4)], a.dtype)


@pytest.mark.parametrize("op", ["Lu", "MatrixDeterminant", "LogMatrixDeterminant"])
def test_lu(op, draw, check):
    check.op(op, COMPOUNDED, input=square(draw))


def test_inverse(draw, check):
    check.op("MatrixInverse", COMPOUNDED, input=square(draw), adjoint=draw.chance())


@pytest.mark.draws(0)
@pytest.mark.parametrize("op", ["Lu", "MatrixInverse"])
def test_singular(op, draw, check):
    check.op(op, input=np.float32([[1, 2], [2, 4]]), invalid=True)


def test_cholesky(draw, check):
    check.op("Cholesky", COMPOUNDED, input=np.tril(positive_definite(draw)))


def test_solve(draw, check):
    a = square(draw)
    check.op("MatrixSolve", COMPOUNDED, matrix=a, rhs=right_side(draw, a), adjoint=draw.chance())


def test_triangular_solve(draw, check):
    batch, size, dtype = batch_shape(draw), side(draw), draw.choice(INEXACT)
    a = normal(draw, [*draw.broadcastable(batch), size, size], dtype) + 9 * np.eye(
        size, dtype=dtype
    )
    rhs = right_side(draw, a, draw.broadcastable(batch))
    flags = {"lower": draw.chance(), "adjoint": draw.chance()}
    check.op("MatrixTriangularSolve", COMPOUNDED, matrix=a, rhs=rhs, **flags)


@pytest.mark.parametrize("fast", [True, False])
def test_least_squares(fast, draw, check):
    a = rectangular(draw)
    options = {"l2_regularizer": draw.choice([0.0, 0.5]), "fast": fast}
    check.op("MatrixSolveLs", COMPOUNDED, matrix=a, rhs=right_side(draw, a), **options)


def test_qr(draw, check):
    check.op("Qr", COMPOUNDED, input=rectangular(draw), full_matrices=draw.chance())


def scaled_product(u, s, v):
    """Singular vectors and eigenvectors are not unique, but what they multiply to is."""
    count = tf.shape(s)[-1]
    return tf.matmul(u[..., :count] * s[..., None, :], v[..., :count], adjoint_b=True)


def gram(x):
    return tf.matmul(x, x, adjoint_a=True)


@pytest.mark.draws(2)
def test_svd(draw, check):
    vectors, full = draw.chance(0.7), draw.chance()

    def svd(a):
        s, u, v = raw_op("Svd")(input=a, compute_uv=vectors, full_matrices=full)
        return (s, scaled_product(u, s, v), gram(u), gram(v)) if vectors else s

    check.graph(svd, rectangular(draw), tolerance=COMPOUNDED)


def test_eig(draw, check):
    vectors = draw.chance(0.7)

    def eig(a):
        e, v = raw_op("SelfAdjointEigV2")(input=a, compute_v=vectors)
        return (e, scaled_product(v, e, v), gram(v)) if vectors else e

    check.graph(eig, np.tril(positive_definite(draw)), tolerance=COMPOUNDED)


def fft_lengths(draw, op):
    rank = int(op[-2]) if op.endswith("D") else 1
    return [draw.choice([1, 2, 3, 4, 7, 8, 15, 67 if rank < 3 else 5]) for _ in range(rank)]


def precision(draw):
    return draw.choice([("float32", "complex64"), ("float64", "complex128")])


def fft_batch(draw):
    return draw.integers(draw.integer(0, 2), 1, 3)


@pytest.mark.parametrize("op", ["FFT", "FFT2D", "FFT3D", "IFFT", "IFFT2D", "IFFT3D"])
def test_fft(op, draw, check):
    shape = batch_shape(draw) + fft_lengths(draw, op)
    check.op(op, SUMMED, input=normal(draw, shape, precision(draw)[1]))


@pytest.mark.parametrize("op", ["RFFT", "RFFT2D", "RFFT3D"])
def test_rfft(op, draw, check):
    lengths, (real, spectrum) = fft_lengths(draw, op), precision(draw)
    x = normal(draw, fft_batch(draw) + [n + draw.integer(0, 2) for n in lengths], real)
    check.op(op, SUMMED, input=x, fft_length=draw.indices(lengths, "int32"), Tcomplex=spectrum)


@pytest.mark.parametrize("op", ["IRFFT", "IRFFT2D", "IRFFT3D"])
def test_irfft(op, draw, check):
    lengths, (real, spectrum) = fft_lengths(draw, op), precision(draw)
    sizes = [n + draw.integer(0, 2) for n in [*lengths[:-1], lengths[-1] // 2 + 1]]
    x = normal(draw, fft_batch(draw) + sizes, spectrum)
    check.op(op, SUMMED, input=x, fft_length=draw.indices(lengths, "int32"), Treal=real)


def test_spectrogram(draw, check):
    window = draw.integer(2, 40)
    check.op(
        "AudioSpectrogram",
        SUMMED,
        input=draw.tensor(shape=[window + draw.integer(0, 100), draw.integer(1, 3)]),
        window_size=window,
        stride=draw.integer(1, 50),
        magnitude_squared=draw.chance(),
    )


@pytest.mark.draws(2)
def test_tridiagonal_solve(draw, check):
    dtype, size, pivots = draw.dtype("TridiagonalSolve"), draw.integer(1, 9), draw.chance()
    batch = draw.integers(draw.integer(0, 2), 1, 3)
    diagonals = draw.tensor(dtype, [*batch, 3, size], within=(-1, 1))
    diagonals[..., 1, :] += 3
    rhs = draw.tensor(dtype, [*batch, size, draw.integer(1, 3)])
    check.op("TridiagonalSolve", COMPOUNDED, diagonals=diagonals, rhs=rhs, partial_pivoting=pivots)


@pytest.mark.draws(1 / 3)
def test_tridiagonal_solve_pivots(draw, check):
    diagonals = np.float32([[2, 1, 3, 0], [0, 1, 0, 2], [0, 4, 5, 1]])
    check.op("TridiagonalSolve", COMPOUNDED, diagonals=diagonals, rhs=draw.tensor(shape=[4, 2]))


def test_tridiagonal_mat_mul(draw, check):
    batch, size = draw.integers(draw.integer(0, 2), 1, 3), draw.integer(1, 9)
    diagonals = {
        name: draw.tensor(shape=[*batch, 1, size]) for name in ("superdiag", "maindiag", "subdiag")
    }
    check.op("TridiagonalMatMul", COMPOUNDED, rhs=draw.tensor(shape=[*batch, size, 3]), **diagonals)
