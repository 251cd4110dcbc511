// For ops whose whole work is the host call of the same name. Their lowerings
// only check and compute shapes.

#pragma once

#include "lib/Compiler/Lowering/Lowerings.h"

namespace kiln::lowering {

using Tensors = llvm::SmallVector<Tensor>;

/// Emits the host call that has the op's name. It returns the op's first
/// results, one for each of `shapes`.
Tensors callNamesake(TensorBuilder &b, mlir::Operation *op,
                     llvm::ArrayRef<Tensor> inputs,
                     llvm::ArrayRef<Dims> shapes);

/// The same, with the op's operands as the inputs.
inline Tensors callNamesake(TensorBuilder &b, mlir::Operation *op,
                            llvm::ArrayRef<Dims> shapes) {
  return callNamesake(b, op, b.get(op->getOperands()), shapes);
}

/// Lowers an op whose results all have the shape of its first operand.
Tensors lowerToElementwiseCall(TensorBuilder &b, mlir::Operation *op);

/// The tensor for the operand `value`. Fails if its rank is below `rank`.
Tensor getWithMinRank(TensorBuilder &b, mlir::Value value, int64_t rank,
                      llvm::StringRef role);

/// `shape`, with `tail` in place of its last `dropped` sizes.
Dims replaceTail(const Dims &shape, int64_t dropped, llvm::ArrayRef<Dim> tail);

/// The shapes of the indices, values and shape of a sparse tensor.
llvm::SmallVector<Dims> sparseShapes(int64_t rank);

/// `value`, or what it is a copy of by way of `Identity` ops.
mlir::Value skipIdentities(mlir::Value value);

/// A name for state that belongs to `op` alone, and is the same in each
/// program that a session compiles.
std::string privateName(mlir::Operation *op);

} // namespace kiln::lowering
