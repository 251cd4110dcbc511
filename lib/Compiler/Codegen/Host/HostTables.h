#pragma once

#include "dialects/exec/Exec.h"

#include "llvm/ADT/SetVector.h"

namespace kiln::codegen {

/// What host code refers to by number, and whoever loads it must supply.
struct HostTables {
  explicit HostTables(mlir::ModuleOp module);

  llvm::SetVector<mlir::Operation *> launches, hostCalls;
  llvm::SetVector<mlir::Attribute> constants;
  /// The names of variables. Those that @prepare reads come first.
  llvm::SetVector<mlir::Attribute> variables;
  size_t preparedVariables = 0;
};

} // namespace kiln::codegen
