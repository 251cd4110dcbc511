#include "lib/Execution/HostCalls/Linalg/Batch.h"

#include <Eigen/Cholesky>

namespace kiln::host::linalg {

void cholesky(const Batch &batch) {
  forEachMatrix(batch, []<typename T>(Matrices<T> &in) -> Matrices<T> {
    Eigen::LLT<Matrix<T>> llt(in[0]);
    Matrix<T> factor = llt.matrixLLT();
    if (llt.info() != Eigen::Success)
      factor.setConstant(NAN);
    return {Matrix<T>(factor.template triangularView<Eigen::Lower>())};
  });
}

void triangularSolve(const Batch &batch, bool lower, bool adjoint) {
  forEachMatrix(batch, [=]<typename T>(Matrices<T> &in) -> Matrices<T> {
    if (adjoint)
      in[0].adjointInPlace();
    if (lower != adjoint)
      in[0].template triangularView<Eigen::Lower>().solveInPlace(in[1]);
    else
      in[0].template triangularView<Eigen::Upper>().solveInPlace(in[1]);
    return {in[1]};
  });
}

void solveRegularised(const Batch &batch, double regulariser) {
  forEachMatrix(batch, [=]<typename T>(Matrices<T> &in) -> Matrices<T> {
    const Matrix<T> &a = in[0], &rhs = in[1], adjoint = a.adjoint();
    bool isTall = a.rows() >= a.cols();
    Matrix<T> gram = isTall ? adjoint * a : a * adjoint;
    gram.diagonal().array() += regulariser;
    Eigen::LLT<Matrix<T>> llt(gram);
    if (llt.info() != Eigen::Success)
      throw Error(Code::InvalidArgument,
                  "the matrix is rank deficient; set fast=False or a larger "
                  "l2_regularizer");
    Matrix<T> x = llt.solve(isTall ? Matrix<T>(adjoint * rhs) : rhs);
    return {isTall ? x : Matrix<T>(adjoint * x)};
  });
}

} // namespace kiln::host::linalg
