#pragma once

#include "lib/Compiler/Compile.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::compiler {

/// Gives `artifact` the object code and the tables of a module in the phase
/// `Phase::Planned`. Throws `Error`.
void emit(mlir::ModuleOp module, const Target &target,
          const Workspace &workspace, runtime::Artifact &artifact);

} // namespace kiln::compiler
