#pragma once

#include "kiln/ModelOptions.h"
#include "lib/Model/Formats/ModelFile.h"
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

/// Imports what the outputs of the model in `file` need as a module that
/// can itself be run as a model. Throws `Error`.
mlir::OwningOpRef<mlir::ModuleOp> importFile(formats::ModelFile file,
                                             const FileOptions &options,
                                             mlir::MLIRContext &context);

} // namespace kiln::import
