// Chooses among what a SavedModel offers. Errors give only the cause.

#pragma once

#include "kiln/TensorSpec.h"
#include "lib/Model/Formats/proto/meta_graph.pb.h"

#include <map>

namespace kiln::model {

/// The inputs or the outputs of a signature.
struct SignatureSide {
  /// Named by their keys, and sorted.
  std::vector<TensorSpec> specs;
  /// The graph's name for each key.
  std::map<std::string, std::string> tensors;
};

struct Signature {
  SignatureSide inputs, outputs;
};

/// The graph that has exactly `tags`. With none, that for serving or the only
/// one.
proto::MetaGraphDef &chooseGraph(proto::SavedModel &model,
                                 const std::vector<std::string> &tags);

/// The keys of the signatures that can be run, sorted.
std::vector<std::string> signatureKeys(const proto::MetaGraphDef &graph);

/// The signature called `key`. With none, the default or the only one, or null
/// if the graph has no signatures.
const proto::SignatureDef *chooseSignature(const proto::MetaGraphDef &graph,
                                           const std::string &key);

/// A sparse tensor `x` becomes `x/indices`, `x/values` and `x/dense_shape`, and
/// any other composite `x/0`, `x/1` and so on. An input that has a default is
/// among the `tensors` but not the `specs`.
Signature readSignature(const proto::SignatureDef &signature);

/// Nodes as they were, each with its position in the graph.
using ReplacedNodes = std::vector<std::pair<int, proto::NodeDef>>;

/// Gives the placeholders of `graph` the defaults that `signature` has for
/// them.
ReplacedNodes applyDefaults(const proto::SignatureDef &signature,
                            proto::GraphDef &graph);
void undoDefaults(const ReplacedNodes &replaced, proto::GraphDef &graph);

/// For each asset, the tensor that takes its path, and its name within
/// `assets`.
std::map<std::string, std::string> findAssets(const proto::MetaGraphDef &graph);

/// The nodes or tensors of a collection, which may be absent.
std::vector<std::string> namesIn(const proto::MetaGraphDef &graph,
                                 const std::string &collection);

/// The node that must run after the variables are restored, if any.
std::optional<std::string> findInitOp(const proto::MetaGraphDef &graph);

} // namespace kiln::model
