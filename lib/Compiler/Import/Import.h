#pragma once

#include "kiln/ModelOptions.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::import {

/// Reads the model at `path` and imports what `outputs` need, or what its own
/// outputs need if none is named. Variables get no values. Throws `Error`.
mlir::OwningOpRef<mlir::ModuleOp>
importModel(const std::string &path, const ModelOptions &options,
            llvm::ArrayRef<std::string> outputs, mlir::MLIRContext &context);

} // namespace kiln::import
