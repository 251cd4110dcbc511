// Prepares a GraphDef for being added to a graph that has nodes of its own.

#pragma once

#include "kiln/Graph.h"
#include "lib/Model/Graph/Graph.h"
#include "lib/Model/Graph/NameTable.h"

namespace kiln::graph {

/// What TensorFlow's C API can ask of an import, besides.
struct GraftOptions : ImportOptions {
  /// Nodes of the imported graph, and those that take their place as control
  /// inputs.
  std::map<std::string, Operation> controlMap = {};
  /// Every imported node runs after these.
  std::vector<Operation> predecessors = {};
  /// Whether the prefix is used as it is, and a name that others lie under is
  /// in use.
  bool namesStrictly = false;
  /// Whether a node of an unknown op fails only the runs that need it.
  bool admitsUnknownOps = false;
};

/// How a node's input refers to `tensor`.
std::string inputName(const Output &tensor);

/// The node that an input names, and the output or `Port::kControl`.
std::pair<llvm::StringRef, int> splitInput(llvm::StringRef input);

/// Adds those of `added` that `present` lacks to it, and to `index`, which is
/// its `Library`. Throws if one name has two definitions, and may have added
/// some by then.
void mergeLibraries(proto::FunctionDefLibrary &present, model::Library &index,
                    const proto::FunctionDefLibrary &added);

/// For each node of an unknown op, by name, the types that its consumers take
/// from it.
llvm::StringMap<model::DataTypes>
guessOutputTypes(const proto::GraphDef &graph, const model::Library &library);

/// Checks the ops and edges of `imported`, gives its nodes names that are not
/// `taken`, and applies the input map. Returns the names that the nodes had.
std::vector<std::string> graft(proto::GraphDef &imported,
                               const model::Library &library,
                               const GraftOptions &options,
                               model::NameTable &taken);

} // namespace kiln::graph
