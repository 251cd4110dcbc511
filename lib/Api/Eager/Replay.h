// Builds the ops of a trace again: eagerly, or into another trace.

#pragma once

#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

Outputs replay(const Trace &trace, const Outputs &arguments);

/// Computes a traced tensor eagerly, and no step twice. Throws if it depends on
/// an argument, or on a write of the function.
Output evaluate(const Output &tensor);

} // namespace kiln::eager
