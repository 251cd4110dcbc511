// Dense linear algebra over batches of matrices.

#pragma once

#include "kiln/Tensor.h"

namespace kiln::host::linalg {

/// The results come in as zeros of the right shapes, and not all are empty.
struct Batch {
  int64_t size;
  std::span<const Tensor> inputs;
  std::span<Tensor> results;
};

/// The lower factor, which is NaN if the matrix is not positive definite.
void cholesky(const Batch &batch);
void triangularSolve(const Batch &batch, bool lower, bool adjoint);
/// Least squares by the normal equations.
void solveRegularised(const Batch &batch, double regulariser);

/// Both factors in one matrix, and the order of the rows.
void lu(const Batch &batch);
/// With two results, the sign and the logarithm of the magnitude.
void determinant(const Batch &batch);
/// Without a right-hand side, gives the inverse.
void solve(const Batch &batch, bool adjoint);

/// The result is NaN if a pivot is zero.
void solveTridiagonal(const Batch &batch, bool pivots);

void qr(const Batch &batch, bool full);
/// The least-squares solution of least norm.
void solveOrthogonally(const Batch &batch);

/// With one result, these compute no vectors.
void svd(const Batch &batch, bool full);
void selfAdjointEig(const Batch &batch);

} // namespace kiln::host::linalg
