#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace kiln::tools {

/// Gives an argument of `@main` the shape in an assignment such as "x=1x?x3".
/// Throws `Error`.
void fixInputShape(mlir::ModuleOp module, llvm::StringRef assignment);

} // namespace kiln::tools
