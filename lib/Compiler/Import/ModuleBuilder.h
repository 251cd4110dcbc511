#pragma once

#include "lib/Model/Model.h"
#include "lib/Model/Graph/Pruning.h"

namespace kiln::import {

/// Imports `graph`, whose `feeds` are the ports of `request.feeds`. `owner`
/// keeps the nodes alive.
mlir::OwningOpRef<mlir::ModuleOp>
buildModule(const PrunedGraph &graph, const Request &request,
            llvm::ArrayRef<Port> feeds,
            const std::shared_ptr<const void> &owner,
            mlir::MLIRContext &context);

} // namespace kiln::import
