// Ops that sample images at positions which other tensors give.

#include "dialects/tf/ImageOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Images.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// Where each of `count` samples of each box lies, along an axis of `size`.
Tensor samplePositions(TensorBuilder &b, const Tensor &boxes, int64_t axis,
                       const Dim &size, const Dim &count) {
  Type f32 = boxes.dtype();
  return b.map({boxes.dim(0), count}, f32, [&](Index i) {
    Scalar from = boxes({i[0], axis}), to = boxes({i[0], axis + 2});
    Scalar last = b.scalar(size - 1, f32), steps = b.scalar(count - 1, f32);
    Scalar step = (to - from) * last / steps;
    return b.check((abs(from) < HUGE_VAL) & (abs(to) < HUGE_VAL),
                   select(steps > 0, from * last + b.scalar(i[1], f32) * step,
                          0.5 * (from + to) * last),
                   Message("box ", i[0], " is not finite"));
  });
}

Tensor lowerCropAndResize(TensorBuilder &b, tf::CropAndResizeOp op) {
  bool nearest = op.getMethod() == "nearest";
  Tensor x = getImages(b, op.getImage());
  Tensor boxes = b.get(op.getBoxes(), 2, "the boxes");
  Tensor owners = b.get(op.getBoxInd(), 1, "box_ind");
  b.requireSameShape(boxes.shape(), {owners.dim(0), 4}, "the boxes have shape ",
                     boxes.shape(), ", not [", owners.dim(0), ",4]");
  Dims size = getImageSize(b, op.getCropSize());
  Tensor ys = samplePositions(b, boxes, 0, x.dim(1), size[0]);
  Tensor xs = samplePositions(b, boxes, 1, x.dim(2), size[1]);
  Type f32 = boxes.dtype();
  b.require(x.dim(0) - isNonZero(owners.dim(0)), "there are no images to crop");

  return b.map({boxes.dim(0), size[0], size[1], x.dim(3)}, f32, [&](Index i) {
    Scalar owner = owners(i[0]), y = ys({i[0], i[1]}), z = xs({i[0], i[2]});
    Dim image = b.indexFrom(b.check(
        (owner >= 0) & (owner < b.scalar(x.dim(0), owner.dtype())), owner,
        Message("box_ind ", b.indexFrom(owner), " is outside [0, ", x.dim(0),
                ")")));
    auto pixel = [&](const Scalar &row, const Scalar &column) {
      return convert(x({image, clampedIndex(b, row, x.dim(1)),
                        clampedIndex(b, column, x.dim(2)), i[3]}),
                     f32);
    };
    auto corner = [&](int down, int across) {
      return pixel(down ? roundUp(y) : roundDown(y),
                   across ? roundUp(z) : roundDown(z));
    };
    Scalar inside = (y >= 0) & (y <= b.scalar(x.dim(1) - 1, f32)) & (z >= 0) &
                    (z <= b.scalar(x.dim(2) - 1, f32));
    return select(inside,
                  nearest
                      ? pixel(roundAway(y), roundAway(z))
                      : bilinear(y - roundDown(y), z - roundDown(z), corner),
                  op.getExtrapolationValue().convertToDouble());
  });
}

Scalar truncate(const Scalar &x) { return x.apply<math::TruncOp>(); }

/// Brings a position that is outside an axis of `size` pixels into it.
Scalar bringInside(StringRef mode, const Scalar &x, const Scalar &size) {
  if (mode == "CONSTANT")
    return x;
  Scalar last = size - 1, moved = x;
  if (mode == "REFLECT") {
    Scalar period = 2 * size, rest = x - period * truncate(x / period);
    moved = select(x < 0, select(rest < -size, rest + period, -rest - 1),
                   select(rest >= size, period - rest - 1, rest));
  } else if (mode == "WRAP") {
    Scalar turns = select(x < 0, truncate(x / last) - 1,
                          select(x > last, truncate(x / last), 0));
    moved = select(last > 0, x - size * turns, 0);
  }
  return clamp(moved, 0, last);
}

/// The row (1) or column (0) that each output pixel comes from. It is outside
/// the image where the projection has no result.
Tensor project(TensorBuilder &b, const Tensor &transforms, const Dims &pixels,
               int64_t coordinate, const Dim &size, StringRef mode) {
  constexpr double kOutside = -2;
  Type f32 = transforms.dtype();
  return b.map(pixels, f32, [&](Index i) {
    auto entry = [&](int64_t n) {
      return transforms({min(i[0], transforms.dim(0) - 1), n});
    };
    auto dot = [&](int64_t first) {
      return entry(first) * b.scalar(i[2], f32) +
             entry(first + 1) * b.scalar(i[1], f32);
    };
    Scalar depth = dot(6) + 1;
    Scalar position = (dot(3 * coordinate) + entry(3 * coordinate + 2)) / depth;
    return select(depth == 0, kOutside,
                  bringInside(mode, position, b.scalar(size, f32)));
  });
}

template <typename Op>
Tensor lowerProjective(TensorBuilder &b, Op op, const Tensor &fill) {
  StringRef mode = op.getFillMode();
  bool nearest = op.getInterpolation() == "NEAREST";
  Tensor x = getImages(b, op.getImages());
  Tensor transforms = b.get(op.getTransforms(), 2, "the transforms");
  const Dim &count = transforms.dim(0);
  b.require(-isNonZero(count - 1) * isNonZero(count - x.dim(0)) -
                isNonZero(transforms.dim(1) - 8),
            "transforms of shape ", transforms.shape(),
            " do not suit images of shape ", x.shape());
  Dims size = getImageSize(b, op.getOutputShape());
  Dims pixels{x.dim(0), size[0], size[1]};
  Tensor ys = project(b, transforms, pixels, 1, x.dim(1), mode);
  Tensor xs = project(b, transforms, pixels, 0, x.dim(2), mode);
  Tensor outside = b.cast(fill, x.dtype());
  Type f32 = transforms.dtype();

  return b.map({x.dim(0), size[0], size[1], x.dim(3)}, x.dtype(), [&](Index i) {
    Scalar y = ys(i.drop_back()), z = xs(i.drop_back());
    auto pixel = [&](const Scalar &row, const Scalar &column) {
      return select((row >= 0) & (row < b.scalar(x.dim(1), f32)) &
                        (column >= 0) & (column < b.scalar(x.dim(2), f32)),
                    x({i[0], clampedIndex(b, row, x.dim(1)),
                       clampedIndex(b, column, x.dim(2)), i[3]}),
                    outside());
    };
    if (nearest)
      return pixel(roundAway(y), roundAway(z));
    // Not `bilinear`: integers are truncated, so the rounding must be the same.
    Scalar top = roundDown(y), left = roundDown(z);
    auto along = [&](const Scalar &row) {
      return (left + 1 - z) * convert(pixel(row, left), f32) +
             (z - left) * convert(pixel(row, left + 1), f32);
    };
    return (top + 1 - y) * along(top) + (y - top) * along(top + 1);
  });
}

} // namespace

void addWarpLowerings(Lowerings &lowerings) {
  lowerings.add<tf::CropAndResizeOp>(lowerCropAndResize);
  lowerings.add<tf::ImageProjectiveTransformV2Op>(
      [](TensorBuilder &b, auto op) {
        return lowerProjective(b, op, b.full({}, b.builder.getF32Type(), 0));
      });
  lowerings.add<tf::ImageProjectiveTransformV3Op>([](TensorBuilder &b,
                                                     auto op) {
    return lowerProjective(b, op, b.get(op.getFillValue(), 0, "fill_value"));
  });
}

} // namespace kiln::lowering
