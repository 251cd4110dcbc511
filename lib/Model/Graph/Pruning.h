// Finds what a run needs, through every call, before anything is imported.

#pragma once

#include "lib/Model/Graph/Graph.h"

#include "llvm/ADT/SmallPtrSet.h"

#include <deque>

namespace kiln::model {

/// The nodes that run whenever a function is called, in the file's order.
llvm::SmallVector<Port> effectsOf(const Graph &graph);

/// The needed part of a graph or function.
struct Body {
  /// Calls `action`, and names the function in any error that it throws.
  void within(llvm::function_ref<void()> action) const;

  const Graph &graph;
  Schedule schedule;
  llvm::SmallVector<Port> results;
};

/// A graph and the functions that it reaches, cut down to what must run.
class PrunedGraph {
public:
  /// Throws if something needed is missing, is part of a cycle or is not
  /// supported. One error names every unsupported op.
  PrunedGraph(const Graph &graph, llvm::ArrayRef<Port> feeds,
              llvm::ArrayRef<Port> fetches, llvm::ArrayRef<Port> targets);

  const Body &main() const { return bodies.front(); }
  auto functions() const { return llvm::drop_begin(bodies); }

private:
  void addCallees(const Body &caller);
  void addFunction(const proto::FunctionDef &function);

  /// Deques, because they grow while their elements are in use.
  std::deque<Graph> functionGraphs;
  std::deque<Body> bodies;
  llvm::SmallPtrSet<const proto::FunctionDef *, 16> reached;
};

} // namespace kiln::model
