// Models in MLIR, which only the compiler can read. Nothing here needs MLIR's
// headers.

#pragma once

#include "kiln/ModelOptions.h"
#include "lib/Model/Formats/ModelFile.h"
#include "lib/Model/Model.h"

namespace kiln::compiler {

/// The model in `file`, of any kind. Throws `Error`.
std::unique_ptr<model::Model> loadModel(formats::ModelFile file,
                                        const ModelOptions &options);

struct ExportedGraph {
  proto::GraphDef graph;
  /// The nodes that give the results of `@main`.
  std::vector<std::string> outputs;
  /// The node that must run first, or "".
  std::string initializer;
};

/// Writes a module of the tf dialect as a graph. If it writes no variable, the
/// variables become constants. Throws `Error`.
ExportedGraph exportGraph(const std::string &path, std::string source,
                          const ModelOptions &options);

} // namespace kiln::compiler
