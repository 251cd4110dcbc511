// Copies an operand of a product into fewer bits.

#pragma once

#include "lib/Compiler/Passes/Prim/Contraction.h"

namespace kiln::codegen {

/// An operand's elements as [its own loops..., the depth's loops...].
struct NarrowCopy {
  struct Format {
    bool operator==(const Format &) const = default;

    /// `bf16`, or an integer type. An unsigned number is 128 too large.
    mlir::Type part;
    /// For an integer: what the largest magnitude along the depth becomes.
    int64_t limit = 0;
    /// How many neighbours along the last loop make one element of `words`.
    /// That loop is padded with zeros to a multiple of it.
    int64_t perWord = 1;
  };

  /// Makes the maps, for a `load` that depends on no other loops.
  NarrowCopy(mlir::ImplicitLocOpBuilder &builder, prim::LoadOp load,
             const transforms::Nest &own, const transforms::Nest &depth,
             const Format &format);

  mlir::Value words;
  /// For an integer, by the operand's own loops: the number that one stands
  /// for.
  mlir::Value steps;
  /// The same numbers as `words`, one to an element.
  mlir::Value parts;
};

} // namespace kiln::codegen
