// What the lowerings of image ops share.

#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::lowering {

/// A [batch, height, width, channels] operand that has pixels to sample.
inline Tensor getImages(TensorBuilder &b, mlir::Value value) {
  Tensor images = b.get(value, 4, "the images");
  b.require({images.dim(1) - 1, images.dim(2) - 1}, "images of shape ",
            images.shape(), " have no pixels");
  return images;
}

/// A height and a width, both positive.
inline Dims getImageSize(TensorBuilder &b, mlir::Value value) {
  Tensor tensor = b.get(value);
  b.requireSameShape(tensor.shape(), {2}, "the size must have shape [2], not ",
                     tensor.shape());
  Dims size = b.sizes(b.reshape(tensor, {2}));
  b.require({size[0] - 1, size[1] - 1}, "size ", size, " is not positive");
  return size;
}

inline Scalar roundDown(const Scalar &x) {
  return x.apply<mlir::math::FloorOp>();
}

inline Scalar roundUp(const Scalar &x) { return x.apply<mlir::math::CeilOp>(); }

/// Halves go away from zero.
inline Scalar roundAway(const Scalar &x) {
  return x.apply<mlir::math::RoundOp>();
}

inline Scalar clamp(const Scalar &x, const Scalar &low, const Scalar &high) {
  return maximum(minimum(x, high), low);
}

/// The index in [0, size) that is nearest to a whole number, or 0 for NaN.
inline Dim clampedIndex(TensorBuilder &b, const Scalar &position,
                        const Dim &size) {
  return max(min(b.indexFrom(minimum(position, 0x1p40)), size - 1), 0);
}

/// Interpolates between `at(0, 0)` and `at(1, 1)`, along rows first.
inline Scalar bilinear(const Scalar &down, const Scalar &across,
                       llvm::function_ref<Scalar(int, int)> at) {
  auto row = [&](int y) {
    Scalar left = at(y, 0);
    return left + (at(y, 1) - left) * across;
  };
  Scalar top = row(0);
  return top + (row(1) - top) * down;
}

} // namespace kiln::lowering
