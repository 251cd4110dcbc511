// Loops and branches, which become scf ops in the host program. A part of one
// may be lowered several times. If it is invalid for its shapes, that is an
// error only in the runs that reach it.

#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

using Values = std::vector<Lowered>;

/// Applies `body` for as long as `goesOn` gives one rather than zero.
Values lowerLoop(TensorBuilder &b, const Values &initial,
                 llvm::function_ref<Dim(const Values &)> goesOn,
                 llvm::function_ref<Values(const Values &)> body);

/// Runs the branch at `index`, or the last of the `count` if there is none
/// there.
Values lowerChoice(TensorBuilder &b, size_t count, const Dim &index,
                   llvm::function_ref<Values(size_t)> branch);

/// A branch for each rank of an `AnyRank`, from the highest down.
Values forEachRank(
    TensorBuilder &b, const Compound &any,
    llvm::function_ref<Values(const Lowered &value, bool isLast)> branch);

} // namespace kiln::lowering
