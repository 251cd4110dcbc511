// Work on serialised graphs. Each `graphDef` is the bytes of a binary GraphDef,
// and other bytes give InvalidArgument.

#pragma once

#include "kiln/Saver.h"

namespace kiln {

/// A node of a GraphDef, without its attributes.
struct NodeSummary {
  std::string name, op, device;
  /// As they are stored: "node", "node:1", or "^node" for a control input.
  std::vector<std::string> inputs;
};

/// The nodes, in their order. Their ops need not be known.
std::vector<NodeSummary> listNodes(std::string_view graphDef);

/// The same graph in the text format.
std::string graphDefToText(std::string_view graphDef);

/// On failure, a previous file at `path` stays whole.
void writeGraphDef(std::string_view graphDef, const std::string &path,
                   GraphFormat format = GraphFormat::Binary);

/// Imports the MetaGraph file at `path`. Returns a saver that pairs variables
/// and checkpoint keys as the file's own does, unless there are no variables.
/// Partitioned variables give Unimplemented.
std::optional<Saver> importMetaGraph(Graph &graph, const std::string &path,
                                     const ImportOptions &options = {""});

} // namespace kiln
