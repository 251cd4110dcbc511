#pragma once

#include "mlir/Pass/PassManager.h"

namespace kiln {

/// Runs `passes`, and polls `runtime::StopScope` before each pass.
/// What that or a pass throws is thrown from here, and leaves
/// `op` fit only to be erased. MLIR is built without exceptions, so nothing may
/// unwind its pass manager.
mlir::LogicalResult runPasses(mlir::PassManager &passes, mlir::Operation *op);

} // namespace kiln
