// How a caller and the lowering agree on the arguments of an entry function.

#pragma once

#include "llvm/ADT/StringRef.h"

namespace kiln::lowering {

/// On an argument: its shape, as `#prim.dims` of constants and entry symbols.
/// Without it, each unknown size gets a symbol of its own.
constexpr llvm::StringLiteral kDimsAttr = "tf.dims";

/// On a function: an example value for each entry symbol.
constexpr llvm::StringLiteral kExampleAttr = "tf.example";

/// Left on a function: expressions that the caller must see to be zero.
constexpr llvm::StringLiteral kAssumptionsAttr = "tf.assumptions";

/// Left on an argument after a failure: its value decides a rank, an axis or a
/// permutation, so the function can only be lowered with a constant for it.
constexpr llvm::StringLiteral kNeedsValueAttr = "tf.needs_value";

/// Left on an op of the function's own block after a failure: something in it
/// needs a size or a value that is known only once the ops before it have run.
constexpr llvm::StringLiteral kNeedsCutAttr = "tf.needs_cut";

/// Left on a function after a failure: the `kiln::Code` of the error.
constexpr llvm::StringLiteral kErrorCodeAttr = "tf.error_code";

} // namespace kiln::lowering
