// What compiled code needs to know about a session's variables and
// accumulators.

#pragma once

#include "runtime/Guard.h"
#include "runtime/ResourceManager.h"

namespace kiln::execution {

/// As `compiler::Specialization::State`. Of an accumulator, only the rank is
/// known.
std::optional<Shape> shapeHeld(runtime::ResourceManager &resources,
                               const runtime::StateName &name);

/// Tests one condition of a guard on the state. It is thread-safe, and for a
/// variable it takes no lock while the shape stays the same.
std::function<bool()> makeStateTest(runtime::ResourceManager &resources,
                                    const runtime::StateShape &condition);

} // namespace kiln::execution
