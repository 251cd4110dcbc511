#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// Takes the original function, the lowered one, which is in no module, and the
/// builder that made it.
using FinishLowering = llvm::function_ref<void(
    mlir::func::FuncOp, mlir::OwningOpRef<mlir::func::FuncOp> &,
    TensorBuilder &)>;

/// Lowers @main and calls `finish`, unless @main has been lowered before.
///
/// Where an assumption makes one entry symbol equal to another, or to a
/// constant, the arguments' dimensions are rewritten and the lowering repeated.
/// The final dimensions and assumptions are left on both functions.
mlir::LogicalResult lowerMain(mlir::ModuleOp module, FinishLowering finish);

} // namespace kiln::lowering
