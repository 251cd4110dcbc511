#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace kiln::lowering {

/// Has the verifier of the tf dialect check declared result shapes, by lowering
/// each such op on its own.
void registerResultShapes(mlir::DialectRegistry &registry);

} // namespace kiln::lowering
