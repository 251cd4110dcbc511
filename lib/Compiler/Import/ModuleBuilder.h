#pragma once

#include "lib/Model/Graph/Pruning.h"
#include "lib/Model/Model.h"

namespace kiln::import {

/// Imports `graph`, whose `feeds` are the ports of `request.feeds`. `owner`
/// keeps the nodes alive.
mlir::OwningOpRef<mlir::ModuleOp>
buildModule(const model::PrunedGraph &graph, const model::Request &request,
            llvm::ArrayRef<model::Port> feeds,
            const std::shared_ptr<const void> &owner,
            mlir::MLIRContext &context);

} // namespace kiln::import
