// An op's location says which node of a graph it came from and, once calls have
// been inlined, through which calls.

#pragma once

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"

namespace kiln::tf {

/// The location of a node at `own` in `function`, once the call at `caller` has
/// been inlined.
mlir::Location inlinedAt(mlir::Location own, mlir::StringAttr function,
                         mlir::Location caller);
/// `location` without the calls that led to it.
mlir::Location withoutCalls(mlir::Location location);

/// The name of the node that an op came from, or nothing.
llvm::StringRef nodeName(mlir::Location location);
inline llvm::StringRef nodeName(mlir::Operation *op) {
  return nodeName(op->getLoc());
}
/// The names of all the nodes that have been fused into an op.
std::vector<std::string> nodesOf(mlir::Operation *op);

/// "node 'dense/MatMul' (MatMul)", the way that errors name an op. Empty for a
/// node that `isUnnamed`.
std::string describe(mlir::Operation *op);
/// What an error at `op` starts with: that, and a colon.
std::string errorPrefix(mlir::Operation *op);
/// "; in function 'f', called by node 'a'", for each call that led to `op`.
std::string describeCalls(mlir::Operation *op);

inline mlir::InFlightDiagnostic emitNodeError(mlir::Operation *op) {
  return mlir::emitError(withoutCalls(op->getLoc())) << errorPrefix(op);
}

} // namespace kiln::tf
