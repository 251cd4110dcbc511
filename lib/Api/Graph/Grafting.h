// Prepares a GraphDef for being added to a graph that has nodes of its own.

#pragma once

#include "kiln/Graph.h"
#include "lib/Model/Graph/Graph.h"
#include "lib/Model/Graph/NameTable.h"

namespace kiln::graph {

/// How a node's input refers to `tensor`.
std::string inputName(const Output &tensor);

/// The functions of both. Throws if one name has two definitions.
proto::FunctionDefLibrary
mergeLibraries(proto::FunctionDefLibrary present,
               const proto::FunctionDefLibrary &added);

/// Checks the ops and edges of `imported`, gives its nodes names that are not
/// `taken`, and applies the input map. Returns the names that the nodes had.
std::vector<std::string> graft(proto::GraphDef &imported,
                               const model::Library &library,
                               const ImportOptions &options,
                               model::NameTable &taken);

} // namespace kiln::graph
