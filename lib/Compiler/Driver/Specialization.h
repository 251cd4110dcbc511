// Fits an entry function to its feeds, and finds what it then takes for
// granted.

#pragma once

#include "lib/Compiler/Compile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kiln::compiler {

/// Gives `entry` ranked arguments, with a symbol for each unknown size and the
/// examples' sizes as their example. The guard lacks the arguments' sizes.
runtime::Guard specialize(mlir::func::FuncOp entry,
                          llvm::ArrayRef<Specialization::Feed> feeds,
                          std::vector<runtime::Guard::Constant> constants);

/// Adds to `guard` what the lowering of `entry` came to assume.
void tighten(runtime::Guard &guard, mlir::func::FuncOp entry);

} // namespace kiln::compiler
