#pragma once

#include "lib/Api/C/Graph.h"

struct TF_Function {
  kiln::proto::FunctionDef definition;
};

namespace kiln::c {

/// Some nodes of a graph, and how a function calls them.
struct FunctionParts {
  std::string name;
  /// Whether the name gets a digest of the function.
  bool appendsHash = false;
  /// The body.
  std::vector<const TF_Operation *> ops;
  llvm::ArrayRef<TF_Output> inputs, outputs;
  llvm::ArrayRef<const TF_Operation *> effects = {};
  /// Each may be null.
  const char *const *outputNames = nullptr, *const *effectNames = nullptr;
};

proto::FunctionDef toFunction(const TF_Graph &graph,
                              const FunctionParts &parts);

/// Needs the graph's mutex.
void addFunctions(TF_Graph &graph, proto::FunctionDefLibrary functions);

} // namespace kiln::c
