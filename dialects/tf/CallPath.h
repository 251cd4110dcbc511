// Tells apart the nodes of one name that different functions, or different
// calls, leave in an inlined function.

#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace kiln::tf {

/// On an op with state of its own that came from a function: a digest of the
/// calls that led there, which is the same in every compilation.
constexpr llvm::StringLiteral kCallPathAttr = "tf.call_path";

/// What to append to the op's node's name to make it the name of that state.
inline std::string callSuffix(mlir::Operation *op) {
  auto path = op->getAttrOfType<mlir::StringAttr>(kCallPathAttr);
  return path ? "@" + path.str() : "";
}

} // namespace kiln::tf
