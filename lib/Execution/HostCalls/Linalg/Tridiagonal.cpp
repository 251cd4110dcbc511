#include "lib/Execution/HostCalls/Linalg/Batch.h"

namespace kiln::host::linalg {

void solveTridiagonal(const Batch &batch, bool pivots) {
  forEachMatrix(batch,
                [=]<typename T>(const Matrices<T> &inputs) -> Matrices<T> {
                  const Matrix<T> &given = inputs[0];
                  Matrix<T> x = inputs[1];
                  Eigen::Index n = x.rows();
                  // A row of the factor, from its diagonal on. Swaps fill the
                  // third element.
                  std::vector<std::array<T, 3>> upper(n);
                  auto above = [&](Eigen::Index i) {
                    return i + 1 < n ? given(0, i) : T();
                  };
                  upper[0] = {given(1, 0), above(0), T()};
                  for (Eigen::Index i = 1; i < n; ++i) {
                    std::array<T, 3> &pivot = upper[i - 1],
                                     row{given(2, i), given(1, i), above(i)};
                    if (pivots && std::abs(row[0]) > std::abs(pivot[0])) {
                      std::swap(row, pivot);
                      x.row(i).swap(x.row(i - 1));
                    }
                    T factor = row[0] / pivot[0];
                    upper[i] = {row[1] - factor * pivot[1],
                                row[2] - factor * pivot[2], T()};
                    x.row(i) -= factor * x.row(i - 1);
                  }
                  for (Eigen::Index i = n; i-- > 0;) {
                    if (upper[i][0] == T())
                      return {Matrix<T>::Constant(n, x.cols(), T(NAN))};
                    for (Eigen::Index k = 1; k < 3 && i + k < n; ++k)
                      x.row(i) -= upper[i][k] * x.row(i + k);
                    x.row(i) /= upper[i][0];
                  }
                  return {x};
                });
}

} // namespace kiln::host::linalg
