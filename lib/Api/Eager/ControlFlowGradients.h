// The gradient of a traced branch or loop computes its ops again, on a tape of
// its own, rather than have the forward pass keep what they gave.

#pragma once

#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

/// Offers an `If` or a `While` to this thread's tapes. The last value of a loop
/// must count its trips.
void recordControlFlow(const Operation &op, Outputs inputs);

} // namespace kiln::eager
