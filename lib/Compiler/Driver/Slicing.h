// Where a rank, an axis or a permutation depends on what a function computes,
// the function is cut there. The first piece runs, and the rest is compiled for
// what that gave, just as if it had been fed.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kiln::compiler {

/// Cuts an inlined function. A position counts the ops that it had at first.
class Slicer {
public:
  explicit Slicer(mlir::func::FuncOp function);

  /// The position of the op at which a failed lowering asked for a cut, if the
  /// function can be cut there.
  std::optional<size_t> requestedCut() const;

  /// Drops what precedes a cut. The tensors that cross it become the arguments.
  void dropBefore(size_t position);
  /// Drops what follows a cut. The tensors that cross it become the results.
  void dropFrom(size_t position);

private:
  llvm::SmallVector<mlir::Value> crossing(size_t position) const;

  mlir::func::FuncOp function;
  /// Null where an op has been dropped.
  std::vector<mlir::Operation *> ops;
  size_t begin = 0;
};

} // namespace kiln::compiler
