#include "lib/Execution/HostCalls/Linalg/Batch.h"

#include <Eigen/QR>

namespace kiln::host::linalg {

void qr(const Batch &batch, bool full) {
  forEachMatrix(batch, [=]<typename T>(Matrices<T> &in) -> Matrices<T> {
    const Matrix<T> &a = in[0];
    Eigen::Index inner = full ? a.rows() : std::min(a.rows(), a.cols());
    Matrix<T> q = Matrix<T>::Identity(a.rows(), inner);
    if (a.size() == 0)
      return {q, a};
    Eigen::HouseholderQR<Matrix<T>> factors(a);
    q.applyOnTheLeft(factors.householderQ());
    return {q, Matrix<T>(factors.matrixQR()
                             .topRows(inner)
                             .template triangularView<Eigen::Upper>())};
  });
}

void solveOrthogonally(const Batch &batch) {
  // The rank is decided at the precision that the data came in.
  DType dtype = batch.inputs.front().dtype();
  double epsilon = dtype == DType::Float64 || dtype == DType::Complex128
                       ? std::numeric_limits<double>::epsilon()
                       : std::numeric_limits<float>::epsilon();
  forEachMatrix(batch, [=]<typename T>(Matrices<T> &in) -> Matrices<T> {
    Eigen::CompleteOrthogonalDecomposition<Matrix<T>> factors;
    factors.setThreshold(epsilon * std::min(in[0].rows(), in[0].cols()));
    return {Matrix<T>(factors.compute(in[0]).solve(in[1]))};
  });
}

} // namespace kiln::host::linalg
