#include "lib/Execution/HostCalls/Linalg/Batch.h"

#include <Eigen/SVD>

namespace kiln::host::linalg {

void svd(const Batch &batch, bool full) {
  bool hasVectors = batch.results.size() > 1;
  unsigned options = !hasVectors ? 0
                     : full      ? Eigen::ComputeFullU | Eigen::ComputeFullV
                                 : Eigen::ComputeThinU | Eigen::ComputeThinV;
  forEachMatrix(batch, [=]<typename T>(Matrices<T> &in) -> Matrices<T> {
    Eigen::Index rows = in[0].rows(), columns = in[0].cols(),
                 count = std::min(rows, columns);
    if (count == 0)
      return {Matrix<T>(), Matrix<T>::Identity(rows, rows),
              Matrix<T>::Identity(columns, columns)};
    Eigen::BDCSVD<Matrix<T>> factors(in[0], options);
    if (factors.info() != Eigen::Success) {
      auto unknown = [&](Eigen::Index size) -> Matrix<T> {
        return Matrix<T>::Constant(size, full && hasVectors ? size : count,
                                   NAN);
      };
      return {Matrix<T>::Constant(count, 1, NAN), unknown(rows),
              unknown(columns)};
    }
    Matrix<T> values = factors.singularValues().template cast<T>();
    if (!hasVectors)
      return {values};
    return {values, factors.matrixU(), factors.matrixV()};
  });
}

} // namespace kiln::host::linalg
