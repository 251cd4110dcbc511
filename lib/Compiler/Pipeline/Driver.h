// Runs parts of the pipeline on behalf of the public API.

#pragma once

#include "kiln/Error.h"
#include "lib/Compiler/Pipeline/Pipelines.h"

namespace kiln {

/// A context that has the pipeline's dialects and starts no threads.
std::shared_ptr<mlir::MLIRContext> createContext();

/// Takes `module` from one phase to another, or returns why it could not.
/// Throws if a `runtime::StopScope` stops it.
std::optional<Error> advance(mlir::ModuleOp module, Phase from, Phase to,
                             const PipelineOptions &options);

/// Gives the results of an imported module the shapes that can be inferred, or
/// returns why it could not.
std::optional<Error> inferShapes(mlir::ModuleOp module);

} // namespace kiln
