// Builds the ops of a trace again: eagerly, or into another trace.

#pragma once

#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

/// Gives the results, and then the tensors at `more`.
Outputs replay(const Trace &trace, const Outputs &arguments,
               llvm::ArrayRef<Port> more = {});

/// The same without the effects. An argument that was a variable may be given
/// as its value. If `trace` is a branch, `given` is what it gave when it ran,
/// and the draws among that are not made again.
Outputs recompute(const Trace &trace, const Outputs &arguments,
                  llvm::ArrayRef<Output> given = {});

/// Whether `recompute` gives what the bodies of `step` gave when they ran.
bool canRecompute(const Step &step);

/// The random tensors that the results of a branch need, but do not include.
std::vector<Port> hiddenDraws(const Trace &branch);

/// Computes a traced tensor eagerly, and no step twice. Throws if it depends on
/// an argument, or on a write of the function.
Output evaluate(const Output &tensor);

} // namespace kiln::eager
