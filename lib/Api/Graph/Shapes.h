#pragma once

#include "kiln/AttrValue.h"
#include "lib/Model/Formats/proto/graph.pb.h"
#include "lib/Model/Model.h"

namespace kiln::graph {

/// What can be known before a run about the shapes of `fetches`, which must be
/// tensors. Throws InvalidArgument if no run could compute them, and otherwise
/// gives unknown ranks where inference fails.
std::vector<PartialShape> inferShapes(proto::GraphDef graph,
                                      std::vector<std::string> fetches,
                                      mlir::MLIRContext &context);

} // namespace kiln::graph
