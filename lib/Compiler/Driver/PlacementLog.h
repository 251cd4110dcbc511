#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace kiln::compiler {

/// Says where the nodes of a program have come to run.
class PlacementLog {
public:
  /// Notes the nodes of a module in the phase `Phase::Inlined`.
  PlacementLog(mlir::ModuleOp module, bool usesGpu);

  /// A line for each node, and one for each transfer of a run, once the module
  /// is in the phase `Phase::Planned`.
  std::vector<std::string> lines(mlir::ModuleOp module) const;

private:
  struct Node {
    std::string name, type;
    auto operator<=>(const Node &) const = default;

    bool mustUseCpu;
  };

  std::vector<Node> nodes;
};

} // namespace kiln::compiler
