// Removes what lowering one op at a time leaves over. Upstream's CSE does not
// hash regions, which makes it quadratic in the number of maps of one shape,
// and its dead code elimination knows nothing of symbols.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kiln::lowering {

/// Replaces each pure op by an equal one before it, if there is one.
void mergeEqualOps(mlir::func::FuncOp function);

/// Removes the ops whose values and symbols nothing needs.
void removeUnusedOps(mlir::func::FuncOp function);

} // namespace kiln::lowering
