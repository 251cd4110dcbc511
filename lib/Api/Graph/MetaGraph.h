// Turns a graph into a MetaGraph that TensorFlow's loaders accept.

#pragma once

#include "kiln/Saver.h"
#include "lib/Model/Formats/proto/meta_graph.pb.h"

namespace kiln::graph {

/// A table is saved under its key with each of these endings.
constexpr const char *kTableKeys = "-keys", *kTableValues = "-values";

/// Whether an op of this type gives a table that a saver can cover.
bool isMutableTable(const std::string &op);

/// Nodes, without names, that give and that replace the entries of a table.
proto::NodeDef exportTable(const proto::NodeDef &table);
proto::NodeDef importTable(const proto::NodeDef &table, const std::string &keys,
                           const std::string &values);

/// `graph`, with nodes that save and restore the variables of `options`, a
/// SaverDef that names them, and the collection "variables".
proto::MetaGraphDef withSaver(proto::GraphDef graph,
                              const SaverOptions &options);

/// Lists the collections in `meta`, in place of any that it has.
void addCollections(proto::MetaGraphDef &meta,
                    const std::map<std::string, Collection> &collections);
/// Adds those of `meta`, whose nodes have been imported, to the graph's.
void importCollections(Graph &graph, const proto::MetaGraphDef &meta,
                       const ImportedNodes &nodes);

/// Adds the tags, the signatures and the init op, all of which `meta` must have
/// the nodes for.
void describeInterface(proto::MetaGraphDef &meta,
                       const SavedModelOptions &options);

} // namespace kiln::graph
