#pragma once

#include "dialects/exec/Exec.h"

namespace kiln::transforms {

/// The tensors of a function that are the same in every run: those computed
/// from constants and from variables that it never writes.
class Invariance {
public:
  explicit Invariance(mlir::func::FuncOp function);

  bool contains(mlir::Value tensor) const { return tensors.contains(tensor); }
  bool contains(mlir::Operation *op) const {
    return op->getNumResults() == 1 && contains(op->getResult(0));
  }

private:
  bool isInvariant(mlir::Operation *op) const;

  llvm::DenseSet<mlir::Value> tensors;
};

/// Whether `op` needs much more memory than the tensors that it reads have.
bool outgrowsInputs(mlir::Operation *op);

/// Whether any size or index expression in `op` mentions a symbol.
bool usesSymbols(mlir::Operation *op);

} // namespace kiln::transforms
