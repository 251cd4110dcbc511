#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// For each axis of the broadcast of two shapes: one if `BroadcastGradientArgs`
/// lists it for `own`, and otherwise zero.
Dims broadcastAxes(const Tensor &own, const Tensor &other);

} // namespace kiln::lowering
