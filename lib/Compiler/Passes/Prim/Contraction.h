// The one description of a contraction, from which every target's schedules,
// Winograd's method and lower precisions start.

#pragma once

#include "dialects/prim/Prim.h"

#include "llvm/ADT/SetVector.h"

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

/// Some values, and all the elements and indices that they are computed from.
class Sources {
public:
  Sources() = default;
  explicit Sources(mlir::Value value) { add(value); }

  void add(mlir::Value value);
  bool has(mlir::Value value) const { return values.contains(value); }
  bool hasLoop(const Dim &index) const {
    return index != 0 && has(prim::valueOf(*index.asAtom()));
  }

private:
  llvm::SetVector<mlir::Value> values;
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
