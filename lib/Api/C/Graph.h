#pragma once

#include "lib/Api/C/Schema.h"
#include "lib/Api/C/Status.h"
#include "lib/Api/Graph/State.h"
#include "tensorflow/c/c_api.h"

#include <deque>

/// A node, with its edges in both directions.
struct TF_Operation {
  TF_Graph &graph;
  const size_t number;
  const kiln::Operation op;
  const kiln::proto::NodeDef &node;
  /// Null for an op that is unknown.
  const kiln::proto::OpDef *schema;
  std::vector<TF_Output> inputs;
  std::vector<TF_Operation *> predecessors;

  // These grow, under the graph's mutex.
  /// For each output.
  std::vector<std::vector<TF_Input>> consumers;
  std::vector<TF_Operation *> successors;
};

struct TF_Graph : std::enable_shared_from_this<TF_Graph> {
  /// These two throw unless it is part of this graph.
  const TF_Operation &own(const TF_Operation *op) const;
  kiln::Output own(TF_Output output,
                   kiln::Code noSuchOutput = kiln::Code::OutOfRange) const;
  /// Throws if a change to the graph has been asked for that cannot be made.
  void checkWhole() const;

  // What follows needs the mutex.

  /// Of an op or of one of the graph's functions. Null if there is none.
  const kiln::proto::OpDef *findSchema(const std::string &type);
  /// Makes a `TF_Operation` for each node that `state` has gained.
  void catchUp();
  TF_Output wrap(const kiln::Output &output) const {
    return {byName.lookup(output.operation().name()), output.index()};
  }

  kiln::Graph graph;
  kiln::graph::State &state = kiln::graph::State::of(graph);
  mutable std::mutex mutex;
  std::deque<TF_Operation> ops;
  llvm::StringMap<TF_Operation *> byName;
  std::map<std::string, kiln::proto::OpDef> signatures;
  /// The name of a function that would have changed a node.
  std::atomic<const char *> refusedChange = nullptr;
  /// Set in the graph of a loop's condition.
  struct Loop;
  std::shared_ptr<Loop> loop;
  /// The caller's share, which `TF_DeleteGraph` gives up. Sessions have the
  /// others.
  std::shared_ptr<TF_Graph> callers;
};

struct TF_OperationDescription {
  struct Input {
    std::vector<TF_Output> tensors;
    bool isList;
  };

  TF_Graph &graph;
  /// Without its inputs.
  kiln::proto::NodeDef node;
  std::vector<Input> inputs;
  std::vector<const TF_Operation *> predecessors;
  std::set<std::string> colocations;
  TF_Status status;
};

namespace kiln::c {

/// These two need the graph's mutex.
TF_Operation *finish(TF_OperationDescription description);
void importGraph(TF_Graph &graph, proto::GraphDef imported);

/// The nodes that `roots` need, in the graph's order. Only with
/// `followsControl` do control inputs count.
std::vector<const TF_Operation *> ancestorsOf(llvm::ArrayRef<TF_Output> roots,
                                              bool followsControl);

template <typename T> llvm::ArrayRef<T> arrayOf(const T *items, int count) {
  return {items, static_cast<size_t>(std::max(count, 0))};
}

/// Copies what there is room for, and returns how many there are.
template <typename Items, typename T>
int copyOut(const Items &items, T *to, int room) {
  std::copy_n(items.begin(), std::clamp<int64_t>(room, 0, std::ssize(items)),
              to);
  return items.size();
}

inline bool isReference(TF_DataType type) {
  return static_cast<int>(type) >= proto::DT_FLOAT_REF;
}

} // namespace kiln::c
