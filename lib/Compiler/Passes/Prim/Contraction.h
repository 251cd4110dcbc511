// The one description of a contraction, from which every target's schedules,
// Winograd's method and lower precisions start.

#pragma once

#include "dialects/prim/Prim.h"

namespace kiln::transforms {

/// Some loops, outermost first. Those that run once are left out.
struct Nest {
  void add(const Dim &index, const Dim &extent) {
    indices.push_back(index);
    extents.push_back(extent);
  }
  Dim size() const { return product(extents); }

  Dims indices, extents;
};

/// The op that multiplies the two factors of each term of a sum, or null.
mlir::Operation *multiplicationOf(prim::ReduceOp reduce);

/// A stage that reduces two operands together, at least one of which several of
/// its elements share. That makes it a batch of matrix products, whatever its
/// indices are: a convolution's rows are its pixels, and its depth is the taps
/// and the channels. The rest of the stage is the epilogue.
struct Contraction {
  struct Operand {
    /// The factor if that is only a load, and otherwise null.
    prim::LoadOp asLoad() const {
      return factor ? factor.getDefiningOp<prim::LoadOp>() : nullptr;
    }

    /// Null unless the terms are products. Those of a distance are not.
    mlir::Value factor;
    llvm::SmallVector<prim::LoadOp, 1> loads;
    /// The loops of the stage along which only this operand varies.
    Nest loops;
  };

  static std::optional<Contraction> match(prim::LoopsOp stage);

  bool isProduct() const { return rows.factor != nullptr; }
  bool hasEpilogue() {
    return stage.getBlock().back().getOperand(0) != reduce.getResult();
  }

  prim::LoopsOp stage;
  prim::ReduceOp reduce;
  /// The stage's innermost loop is never one of the rows'.
  Operand rows, columns;
  /// The stage's other loops, and the reduction's.
  Nest batch, depth;
};

inline bool isContraction(prim::LoopsOp stage) {
  return Contraction::match(stage).has_value();
}

} // namespace kiln::transforms
