#pragma once

#include "lib/Execution/Compiled/Manifest.h"
#include "lib/Model/Model.h"
#include "lib/Compiler/Pipeline/Pipelines.h"

namespace kiln::aot {

/// A request in the phase `Phase::Planned`, which is right for every size that
/// its feeds leave unknown, except that it may need some of those to be equal.
struct EntryPoint {
  /// `constants` has a value for some of the feeds. Throws `Error`.
  static EntryPoint lower(const model::Model &model,
                          const model::Request &request,
                          const std::map<std::string, Tensor> &constants,
                          runtime::ResourceManager &resources,
                          const PipelineOptions &options,
                          mlir::MLIRContext &context);

  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// The feeds that it takes, and those that it does not need.
  std::vector<compiled::Manifest::Input> inputs;
  std::vector<std::string> unusedInputs;
  size_t numSymbols = 0;
  std::vector<TensorSpec> outputs;
};

} // namespace kiln::aot
