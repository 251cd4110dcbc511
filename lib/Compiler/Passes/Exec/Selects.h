#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kiln::transforms {

/// Upstream's canonicaliser turns a branch that only chooses between tensors
/// into an `arith.select`. This turns those back, so that placement and
/// reference counting meet only one way for a tensor to take two paths.
void turnSelectsIntoBranches(mlir::func::FuncOp function);

} // namespace kiln::transforms
