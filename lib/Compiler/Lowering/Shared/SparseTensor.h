#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// The parts of a sparse tensor, checked against each other.
struct Sparse {
  /// Three operands of `op`, from number `first` on.
  Sparse(TensorBuilder &b, mlir::Operation *op, unsigned first = 0);
  /// `values` may be null.
  Sparse(const Tensor &coordinates, const Tensor &values, const Tensor &sizes);

  Dim count() const { return indices.dim(0); }
  int64_t rank() const { return std::ssize(shape); }
  /// The row-major offset of each entry.
  Tensor offsets() const;

  Tensor indices, values;
  Dims shape;
};

/// An int64 vector.
Tensor vectorOf(TensorBuilder &b, const Dims &elements);

} // namespace kiln::lowering
