// Lists of lists, of optionals, of ragged tensors, or of tensors that differ in
// rank. Such a list is a `Compound` with a depth. Its first part lists the
// sizes of its items, and each other part lists one part of theirs. A part is
// absent until it is written, and is brought to the list's length only when it
// is used.

#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// A list of variants that have not been written.
Compound makeColumns(const Dim &length);
/// An operand that is a list of variants.
Compound getColumns(TensorBuilder &b, mlir::Value handle);

/// The operand as a list of `AnyRank`s, if it is one or if `item` makes it one.
/// Inside a loop or a branch, a list does not change its kind.
std::optional<Compound> mixRanks(TensorBuilder &b, mlir::Value handle,
                                 mlir::Value item);
/// `readRows`, for a list of `AnyRank`s.
Compound readRowsOfAnyRank(TensorBuilder &b, const Compound &list,
                           const Tensor &positions);

/// Widens the description of `into` to fit `other`, whatever their parts are.
/// Returns whether that changed it.
bool unite(TensorBuilder &b, Compound &into, const Compound &other);

/// `position` must exist.
Compound writeVariant(TensorBuilder &b, Compound list, const Dim &position,
                      const Lowered &item);
Lowered readVariant(TensorBuilder &b, const Compound &list,
                    const Dim &position);

} // namespace kiln::lowering
