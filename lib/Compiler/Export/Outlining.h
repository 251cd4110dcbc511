#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace kiln::compiler {

/// Turns the region forms of loops and branches back into ops that name
/// functions. What a region uses from around it becomes an argument. Throws
/// `Error`.
void outlineRegions(mlir::ModuleOp module);

} // namespace kiln::compiler
