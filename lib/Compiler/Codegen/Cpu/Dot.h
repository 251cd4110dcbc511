#pragma once

#include "dialects/prim/Prim.h"
#include "lib/Compiler/Codegen/Common/Target.h"

namespace kiln::codegen {

/// Adds `dot` of two words, or of two vectors of them, to `sum`. It takes the
/// target's instruction if there is a target, and one fits.
mlir::Value addDot(mlir::ImplicitLocOpBuilder &builder, prim::DotOp dot,
                   mlir::Value lhs, mlir::Value rhs, mlir::Value sum,
                   const Target *target);

} // namespace kiln::codegen
