// Fits an entry function to its feeds, and finds what it then takes for
// granted.

#pragma once

#include "lib/Execution/Variant.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kiln::session {

/// Gives `entry` ranked arguments, with a symbol for each unknown size and the
/// fed sizes as their example. The guard is that of the unlowered function.
Guard specialize(mlir::func::FuncOp entry, Arguments feeds,
                 llvm::ArrayRef<Shape> shapes,
                 std::vector<Guard::Constant> constants);

/// Adds to `guard` what the lowering of `entry` came to assume.
void tighten(Guard &guard, mlir::func::FuncOp entry);

/// The arguments that a failed lowering asked to have as constants.
std::vector<Guard::Constant> neededValues(mlir::func::FuncOp entry,
                                          const Guard &guard, Arguments feeds);

} // namespace kiln::session
