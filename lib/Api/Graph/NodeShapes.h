#pragma once

#include "kiln/ExecutionEnvironment.h"
#include "lib/Model/Graph/Graph.h"

#include <set>

namespace kiln::graph {

/// Infers the shapes of a growing graph as they are asked for. A question goes
/// through the compiler with only the nodes that are new to it, and stand-ins
/// for their inputs, so its cost does not grow with the graph.
class NodeShapes {
public:
  /// `numbers` gives the place of each of the graph's nodes.
  NodeShapes(const proto::GraphDef &graph, const model::Library &library,
             const llvm::StringMap<size_t> &numbers)
      : graph(graph), library(library), numbers(numbers) {}

  /// `port` must be a tensor of values.
  PartialShape of(model::Port port);
  void set(model::Port port, PartialShape shape);
  /// Throws InvalidArgument if a node could never run with its inputs' shapes.
  /// One that would need more of the graph than those passes.
  void check(int node);

  /// How many nodes have gone through the compiler, counting repeats.
  int64_t work() const { return inferred; }

private:
  class Question;

  std::optional<PartialShape> known(model::Port port) const;
  /// Keeps what it finds. For the outputs of `node`, that may be an unknown
  /// rank.
  void ask(Question &question, int node);

  const proto::GraphDef &graph;
  const model::Library &library;
  const llvm::StringMap<size_t> &numbers;
  std::map<model::Port, PartialShape> answers;
  /// Those of the answers that were set, and that inference would not find.
  std::set<model::Port> given;
  /// The nodes that `check` has passed for want of history, as it will their
  /// users.
  std::set<int> unchecked;
  int64_t inferred = 0;
};

} // namespace kiln::graph
