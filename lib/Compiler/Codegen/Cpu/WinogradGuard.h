// Winograd's transforms mix all the pixels of a tile, so a NaN, an infinity or
// a huge number would spoil outputs whose windows do not hold it. Each run
// therefore looks at the operands, and in that case computes the direct sum as
// well.

#pragma once

#include "lib/Compiler/Codegen/Cpu/Convolution.h"

namespace kiln::codegen {

struct WinogradGuard : Convolution {
  /// Computes `isSpoilt`.
  void inspectOperands(mlir::ImplicitLocOpBuilder &builder);
  /// Returns `image`, overwritten by the direct sums in a run where `isSpoilt`.
  /// `shape` is the layout of `image`, whatever its type says, and may be
  /// larger than the stage's where tiles overhang the edges.
  mlir::Value repair(mlir::ImplicitLocOpBuilder &builder, mlir::Value image,
                     const Dims &shape);

  /// A scalar tensor: whether an operand is huge or not finite.
  mlir::Value isSpoilt;
};

} // namespace kiln::codegen
