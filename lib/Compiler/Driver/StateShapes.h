#pragma once

#include "lib/Compiler/Compile.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::compiler {

/// Where a variable or an accumulator of an inlined module holds something that
/// its declaration does not tell of, declares that. Adds to `guard` what the
/// module then counts on, and returns all that `state` was found to be.
std::vector<runtime::StateShape>
declareStateShapes(mlir::ModuleOp module, const Specialization::State &state,
                   runtime::Guard &guard);

} // namespace kiln::compiler
