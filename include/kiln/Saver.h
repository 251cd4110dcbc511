#pragma once

#include "kiln/Graph.h"
#include "kiln/Session.h"

namespace kiln {

using Hours = std::chrono::duration<double, std::ratio<3600>>;

struct SaverOptions {
  /// The variables and mutable tables to save, by their keys in the checkpoint.
  /// By default all that the graph has so far, under their nodes' names.
  std::map<std::string, Output> variables = {};
  /// How many of its own checkpoints a saver keeps. Zero keeps them all.
  int maxToKeep = 5;
  /// Besides those, it keeps one for each such length of time.
  Hours keepEvery{10000};
};

/// One way to call a SavedModel: its tensors, by the keys that callers use.
struct Signature {
  std::map<std::string, Output> inputs = {}, outputs = {};
};

struct SavedModelOptions {
  /// Loaders look for the key "serving_default".
  std::map<std::string, Signature> signatures = {};
  std::vector<std::string> tags = {"serve"};
  /// Runs after the variables are restored, for instance to fill tables.
  std::optional<Operation> initOp = {};
  /// What `encodeObjectGraph` gives, to be kept with the variables.
  std::optional<Tensor> objectGraph = {};
  /// TensorFlow 2's `SavedObjectGraph`, serialised.
  std::string savedObjects = {};
};

/// Moves a graph's variables between its sessions and files that TensorFlow
/// reads too. A kill or a failure leaves the previous file whole. Methods throw
/// `Error`, and any number of threads may call them at once.
class Saver {
public:
  /// Leaves `graph` as it is: only exported graphs have a saver's nodes.
  explicit Saver(const Graph &graph, SaverOptions options = {});

  /// Writes a checkpoint and its MetaGraph at `prefix`, or at "prefix-step",
  /// and returns which. It becomes the latest in its folder's `checkpoint`
  /// file. Of those that this saver and its copies have written, the oldest
  /// beyond `maxToKeep` is deleted.
  std::string save(const Session &session, const std::string &prefix,
                   std::optional<int64_t> step = {}) const;

  /// Gives all the variables their values, or on an error none. `path` is a
  /// checkpoint's prefix, or a folder, which stands for its latest.
  void restore(Session &session, const std::string &path) const;

  /// Writes the graph and a saver for it, with no values.
  void exportMetaGraph(const std::string &path,
                       GraphFormat format = GraphFormat::Binary) const;

  /// Writes the graph and the session's values as a SavedModel folder. Unless
  /// the saver was given its variables, that covers later ones too.
  void exportSavedModel(const Session &session, const std::string &folder,
                        const SavedModelOptions &options) const;

  /// Writes a GraphDef of what `outputs` need, where each variable is a `Const`
  /// with the session's value.
  void exportFrozenGraph(const Session &session, const std::string &path,
                         const std::vector<Output> &outputs,
                         GraphFormat format = GraphFormat::Binary) const;

private:
  class History;

  std::shared_ptr<const graph::State> graph;
  SaverOptions options;
  bool coversAll;
  std::shared_ptr<History> history;
};

} // namespace kiln
