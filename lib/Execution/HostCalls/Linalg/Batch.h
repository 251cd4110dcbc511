// Applies an Eigen algorithm to each matrix of a batch. Eigen is slow to
// compile, so this header includes nothing else that often changes, and each
// algorithm has a file of its own.

#pragma once

#include "kiln/Error.h"
#include "lib/Execution/HostCalls/Linalg/Linalg.h"
#include "lib/Execution/HostCalls/Widening.h"

#include <Eigen/Core>

namespace kiln::host::linalg {

template <typename T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <typename T> using Matrices = std::vector<Matrix<T>>;

template <typename T, typename Algorithm>
void forEachMatrixOf(const Batch &batch, Algorithm algorithm) {
  for (int64_t item = 0; item < batch.size; ++item) {
    Matrices<T> inputs;
    // Tensors are row-major, and so hold the transposes.
    for (const Tensor &input : batch.inputs) {
      Matrix<T> stored(input.shape().back(), input.shape().end()[-2]);
      widen(input, item * stored.size(),
            std::span<T>(stored.data(), stored.size()));
      inputs.emplace_back(stored.transpose());
    }
    Matrices<T> results = algorithm(inputs);
    for (size_t i = 0; i < batch.results.size(); ++i) {
      Matrix<T> stored = results[i].transpose();
      narrow(std::span<const T>(stored.data(), stored.size()), batch.results[i],
             item * stored.size());
    }
  }
}

/// `algorithm` takes `Matrices<T>`, and returns one for each result.
template <typename Algorithm>
void forEachMatrix(const Batch &batch, Algorithm algorithm) {
  if (isComplex(batch.inputs.front().dtype()))
    forEachMatrixOf<Complex>(batch, algorithm);
  else
    forEachMatrixOf<double>(batch, algorithm);
}

} // namespace kiln::host::linalg
