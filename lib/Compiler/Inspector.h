// Questions about a model that only the compiler can answer. Nothing here needs
// MLIR.

#pragma once

#include "lib/Model/Formats/proto/graph.pb.h"
#include "lib/Model/Model.h"

namespace kiln::compiler {

/// What can be known before a run about the shapes of `fetches`, which must be
/// tensors. Throws InvalidArgument if no run could compute them, and otherwise
/// gives no shape where inference fails.
std::vector<std::optional<Shape>> inferShapes(proto::GraphDef graph,
                                              std::vector<std::string> fetches);

/// The request as a module of the tf dialect, with its nodes' names.
std::string printImported(const model::Model &model,
                          const model::Request &request);

} // namespace kiln::compiler
