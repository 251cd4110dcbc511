#pragma once

#include "kiln/ModelOptions.h"
#include "lib/Model/Model.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::import {

/// A module whose `@main` has an argument for each feed and a result for each
/// fetch, named by `tf.name`. The module may outlive the model. Throws `Error`.
mlir::OwningOpRef<mlir::ModuleOp> importRequest(const model::Model &model,
                                                const model::Request &request,
                                                mlir::MLIRContext &context);

struct FileOptions {
  ModelOptions model;
  /// By default the model's own.
  std::vector<std::string> outputs;
  /// Whether to add the variables' values and the model's initialisers.
  bool hasState = false;
};

/// Reads the model at `path`, and imports what its outputs need as a module
/// that can itself be run as a model. Throws `Error`.
mlir::OwningOpRef<mlir::ModuleOp> importFile(const std::string &path,
                                             const FileOptions &options,
                                             mlir::MLIRContext &context);

} // namespace kiln::import
