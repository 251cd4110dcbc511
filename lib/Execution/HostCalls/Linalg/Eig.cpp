#include "lib/Execution/HostCalls/Linalg/Batch.h"

#include <Eigen/Eigenvalues>

namespace kiln::host::linalg {

void selfAdjointEig(const Batch &batch) {
  bool hasVectors = batch.results.size() > 1;
  forEachMatrix(batch, [=]<typename T>(Matrices<T> &in) -> Matrices<T> {
    Eigen::SelfAdjointEigenSolver<Matrix<T>> solver(
        in[0],
        hasVectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
    if (solver.info() != Eigen::Success)
      throw Error(Code::InvalidArgument,
                  "the eigenvalues did not converge; is the matrix finite?");
    Matrix<T> values = solver.eigenvalues().template cast<T>();
    if (!hasVectors)
      return {values};
    return {values, solver.eigenvectors()};
  });
}

} // namespace kiln::host::linalg
