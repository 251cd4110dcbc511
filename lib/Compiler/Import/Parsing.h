#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace kiln::import {

/// Parses and verifies a module that is to be run as a model. `path` names it
/// in errors. Throws `Error`.
mlir::OwningOpRef<mlir::ModuleOp> parseModel(const std::string &path,
                                             const std::string &source,
                                             mlir::MLIRContext &context);

} // namespace kiln::import
