#include "lib/Execution/HostCalls/Linalg/Batch.h"

#include <Eigen/LU>

namespace kiln::host::linalg {
namespace {

template <typename T> using Lu = Eigen::PartialPivLU<Matrix<T>>;

template <typename T> Lu<T> factorInvertible(const Matrix<T> &a) {
  Lu<T> factors(a);
  if (!(factors.matrixLU().diagonal().array().abs() > 0).all())
    throw Error(Code::InvalidArgument, "the matrix is not invertible");
  return factors;
}

template <typename T> Matrix<T> oneByOne(T value) {
  return Matrix<T>::Constant(1, 1, value);
}

/// Summing logarithms avoids overflow on the way to a moderate determinant.
template <typename T> std::pair<T, double> signAndLog(const Matrix<T> &a) {
  if (a.size() == 0)
    return {1, 0};
  Lu<T> factors(a);
  T sign = factors.permutationP().determinant();
  double logarithm = 0;
  for (T pivot : factors.matrixLU().diagonal()) {
    sign *= pivot / std::abs(pivot);
    logarithm += std::log(std::abs(pivot));
  }
  if (std::isfinite(logarithm))
    return {sign, logarithm};
  return {0, logarithm > 0 ? INFINITY : -INFINITY};
}

} // namespace

void lu(const Batch &batch) {
  forEachMatrix(batch, []<typename T>(Matrices<T> &in) -> Matrices<T> {
    Lu<T> factors = factorInvertible(in[0]);
    Matrix<T> order(in[0].rows(), 1);
    for (Eigen::Index row = 0; row < order.rows(); ++row)
      order(factors.permutationP().indices()(row)) = row;
    return {factors.matrixLU(), order};
  });
}

void determinant(const Batch &batch) {
  forEachMatrix(batch, [&]<typename T>(Matrices<T> &in) -> Matrices<T> {
    if (batch.results.size() == 1)
      return {oneByOne<T>(in[0].size() ? Lu<T>(in[0]).determinant() : 1)};
    auto [sign, logarithm] = signAndLog(in[0]);
    return {oneByOne(sign), oneByOne<T>(logarithm)};
  });
}

void solve(const Batch &batch, bool adjoint) {
  forEachMatrix(batch, [=]<typename T>(Matrices<T> &in) -> Matrices<T> {
    if (adjoint)
      in[0].adjointInPlace();
    if (Eigen::Index size = in[0].rows(); in.size() == 1)
      in.emplace_back(Matrix<T>::Identity(size, size));
    return {Matrix<T>(factorInvertible(in[0]).solve(in[1]))};
  });
}

} // namespace kiln::host::linalg
