// Builds the nodes of a stored graph or function as ops, and so makes a trace
// of them. Calls are inlined, and `If`, `Case` and `While` become `cond` and
// loops.

#pragma once

#include "kiln/Function.h"
#include "lib/Model/Graph/Graph.h"

namespace kiln::eager {

class Lifter {
public:
  /// Gives a tensor of the function that is being lifted, by its name.
  using Lookup = std::function<Output(llvm::StringRef)>;

  Lifter(ExecutionEnvironment &environment, const model::Library &library)
      : environment(environment), library(library) {}

  /// The tensors at `roots`, which may be control ports, given those of `fed`.
  Outputs evaluate(const model::Graph &graph, llvm::ArrayRef<model::Port> roots,
                   std::map<model::Port, Output> fed);
  Outputs call(llvm::StringRef function, const Outputs &arguments);
  Outputs apply(const proto::NodeDef &node, const Outputs &inputs);

  /// Gives the handle for a node that names a variable or a table.
  std::function<Output(const proto::NodeDef &)> handleOf;
  /// Gives the custom gradient of that name, or null.
  std::function<GradientFunction(const std::string &, const Lookup &)>
      gradientNamed;

private:
  class Scope;

  Outputs withGradientFunction(const std::string &gradient,
                               const Outputs &arguments, Outputs results);
  Outputs applyOp(const proto::NodeDef &node, const Outputs &inputs);
  Outputs applyCase(const proto::NodeDef &node, const Outputs &inputs,
                    int first);
  Outputs applyLoop(const proto::NodeDef &node, const Outputs &inputs);

  ExecutionEnvironment &environment;
  const model::Library &library;
  int depth = 0;
};

bool callsFunctions(const proto::NodeDef &node, const model::Library &library);

} // namespace kiln::eager
