#pragma once

#include "runtime/ResourceManager.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::session {

/// Where a variable or an accumulator of an inlined module holds something that
/// its declaration does not tell of, declares that. Returns tests of whether
/// they still hold what the module then declares.
std::vector<std::function<bool()>>
declareStateShapes(mlir::ModuleOp module, runtime::ResourceManager &resources);

} // namespace kiln::session
