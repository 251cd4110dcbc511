// The geometry of convolution, pooling and their gradients.

#pragma once

#include "lib/Compiler/Lowering/Shared/Chain.h"
#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// How a window slides along one axis.
struct Slide {
  Dim position(const Dim &output, const Dim &tap) const {
    return output * stride + tap * dilation - padBefore;
  }
  Dim span() const { return (taps - 1) * dilation + 1; }

  Dim inputSize, taps, outputSize, padBefore;
  int64_t stride = 1, dilation = 1;
  bool padded = false;
};

/// One of the windows that may lie over an input position. It does so only if
/// none of the conditions is negative.
struct Cover {
  Dims output, tap, conditions;
};

/// The slides of one op. Tensors, shapes and axes have their channels last,
/// whatever the op's own format.
class Window {
public:
  /// Takes the padding and the format from the op's attributes.
  template <typename Op>
  Window(TensorBuilder &b, Op op, int64_t rank)
      : b(b), padding(op.getPadding()),
        order(llvm::to_vector<4>(llvm::seq(rank))) {
    if constexpr (requires { op.getDataFormat(); })
      setFormat(op.getDataFormat());
    if constexpr (requires { op.getExplicitPaddings(); })
      explicitPaddings = op.getExplicitPaddings();
    checkPadding();
  }

  int64_t rank() const { return static_cast<int64_t>(order.size()); }

  /// These four take data in the op's own format, and put its channels last.
  Tensor image(mlir::Value value, llvm::StringRef role) const;
  Tensor image(const Tensor &tensor) const {
    return b.transpose(tensor, order);
  }
  Dims imageShape(const Dims &sizes) const;
  Axes perAxis(llvm::ArrayRef<int64_t> values, llvm::StringRef name) const;
  Tensor restoreFormat(const Tensor &result) const;

  /// Slides along every axis of `shape`.
  void slideAll(const Dims &shape, llvm::ArrayRef<int64_t> sizes,
                llvm::ArrayRef<int64_t> strides);
  /// Slides along the axes between the batch and the channels, each of which
  /// has an entry in `taps`. Empty `dilations` are all one.
  void slideSpatial(const Dims &shape, Index taps,
                    llvm::ArrayRef<int64_t> strides,
                    llvm::ArrayRef<int64_t> dilations);

  llvm::ArrayRef<Slide> slides() const { return axes; }
  Dims outputSizes() const;
  Dims taps() const;
  /// The most windows that lie over one position, for each slide.
  Dims overlaps() const;

  /// What must not be negative for a tap to be inside the input. `output` and
  /// `tap` have an entry for each slide.
  Dims bounds(Index output, Index tap) const;
  /// The element under a tap. `before` and `after` index the other axes.
  Scalar element(const Tensor &input, Index before, Index output, Index tap,
                 Index after, mlir::TypedAttr fill) const;
  /// A window over `position`, for each index `which` of `overlaps()`.
  Cover cover(Index position, Index which) const;

private:
  void setFormat(llvm::StringRef format);
  void checkPadding() const;
  void addSlide(int64_t axis, Slide slide);

  TensorBuilder &b;
  llvm::StringRef padding;
  llvm::ArrayRef<int64_t> explicitPaddings;
  Axes order;
  llvm::SmallVector<Slide, 5> axes;
};

mlir::TypedAttr lowestFinite(TensorBuilder &b, mlir::Type dtype);
/// `x`, or `lowest` of `dtype` if that is greater or `x` is NaN.
Scalar atLeast(const Scalar &x, mlir::TypedAttr lowest, mlir::Type dtype);

} // namespace kiln::lowering
