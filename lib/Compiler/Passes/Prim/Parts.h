// Sees through views and concatenations, to where a tensor's elements come
// from. It needs stages that have not been fused.

#pragma once

#include "dialects/prim/Prim.h"

namespace kiln::transforms {

/// Scatters that fill a `prim.empty` with whole tensors, side by side.
struct Concatenation {
  /// Absent too if there are more than a few sources.
  static std::optional<Concatenation> match(mlir::Value tensor);

  size_t axis = 0;
  llvm::SmallVector<mlir::Value, 2> sources;
};

/// A box of a tensor, whose elements are copies of those of `source`.
struct Part {
  /// An index of the source: `offset`, plus the position along one axis of the
  /// whole if it `follows` any.
  struct Axis {
    Dim offset;
    std::optional<size_t> follows;
  };

  /// The source's index for a position in the whole.
  Dims indexAt(llvm::ArrayRef<Dim> position) const;
  /// The reverse. The part must hold all of its source.
  Dims positionOf(llvm::ArrayRef<Dim> index) const;
  /// Whether it holds each element of its source just once.
  bool isAllOfSource() const;
  /// Whether each element has the same index in the whole as in the source.
  bool isInPlace() const;

  Dims start, extents;
  mlir::Value source;
  llvm::SmallVector<Axis, 4> axes;
};

struct Parts {
  explicit Parts(mlir::Value whole);

  /// They cover the whole, and do not overlap.
  llvm::SmallVector<Part, 2> leaves;
  /// The parts whose sources are the concatenations that lead to the leaves.
  llvm::SmallVector<Part, 2> joins;

private:
  void add(const Part &part);
  int fuel = 64;
};

} // namespace kiln::transforms
