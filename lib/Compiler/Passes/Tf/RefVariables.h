#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kiln::transforms {

/// Turns reference variables into handles, and the ops that update them into
/// their resource forms. Any other op reads the variable just before it runs.
/// A constant in place of a reference, which freezing leaves behind, becomes a
/// temporary variable that starts from that constant.
mlir::LogicalResult convertRefVariables(mlir::func::FuncOp function);

} // namespace kiln::transforms
