#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// The elements that NumPy's basic indexing selects from a shape.
class StridedSlice {
public:
  /// Bit N of a mask concerns the Nth index.
  struct Masks {
    uint64_t begin, end, ellipsis, newAxis, shrinkAxis;
  };

  StridedSlice(TensorBuilder &b, Dims whole, mlir::Value begin, mlir::Value end,
               mlir::Value strides, const Masks &masks);

  /// For any op that names its bounds and masks as `StridedSlice` does.
  template <typename Op>
  static StridedSlice of(TensorBuilder &b, Op op, const Dims &whole) {
    return {b,
            whole,
            op.getBegin(),
            op.getEnd(),
            op.getStrides(),
            {op.getBeginMask(), op.getEndMask(), op.getEllipsisMask(),
             op.getNewAxisMask(), op.getShrinkAxisMask()}};
  }

  const Dims &shape() const { return sizes; }
  Tensor read(const Tensor &tensor) const;
  /// `tensor`, with `value` broadcast into the slice.
  Tensor update(const Tensor &tensor, const Tensor &value) const;

private:
  /// How the position along an axis of the whole follows an axis of the slice.
  struct Walk {
    Dim start;
    int64_t step;
    size_t axis;
  };

  void addWholeAxes(int64_t count);
  void addIndex(const Dim &index);
  /// A bound that is absent is the end of the axis.
  void addRange(const std::optional<Dim> &begin, const std::optional<Dim> &end,
                int64_t stride);
  const Dim &nextSize() const { return whole[walks.size()]; }
  /// Turns an index into the next axis, which counts from the end if it is
  /// negative, into a position from the start.
  Dim fromStart(Dim index) const;
  Dims positionInWhole(Index index) const;

  TensorBuilder &b;
  Dims whole, sizes;
  llvm::SmallVector<Walk, 4> walks;
};

} // namespace kiln::lowering
