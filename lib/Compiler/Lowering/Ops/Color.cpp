#include "dialects/tf/ImageOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Images.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

using Pixel = std::array<Scalar, 3>;

/// Applies `function` to each pixel of an operand with three channels.
Tensor mapPixels(TensorBuilder &b, Value value, int64_t minRank,
                 function_ref<Pixel(const Pixel &)> function) {
  Tensor images = b.get(value);
  if (images.rank() < minRank)
    b.fail("the images must have a rank of at least ", minRank, ", not shape ",
           images.shape());
  b.requireEqual(images.dim(-1), 3, "the images must have 3 channels, not ",
                 images.dim(-1));
  Dims rows{product(Index(images.shape()).drop_back()), 3};
  Tensor x = b.reshape(images, rows);
  Tensor y = b.map(rows, x.dtype(), [&](Index i) {
    Pixel result = function({x({i[0], 0}), x({i[0], 1}), x({i[0], 2})});
    Scalar channel = b.scalar(i[1], b.builder.getI32Type());
    return select(channel == 0, result[0],
                  select(channel == 1, result[1], result[2]));
  });
  return b.reshape(y, images.shape());
}

Scalar brightest(const Pixel &rgb) {
  return maximum(maximum(rgb[0], rgb[1]), rgb[2]);
}

Scalar darkest(const Pixel &rgb) {
  return minimum(minimum(rgb[0], rgb[1]), rgb[2]);
}

Pixel toHsv(const Pixel &rgb) {
  const auto &[red, green, blue] = rgb;
  Scalar value = brightest(rgb), range = value - darkest(rgb);
  Scalar unit = 1 / range * (1.0 / 6);
  Scalar hue = select(red == value, unit * (green - blue),
                      select(green == value, unit * (blue - red) + 2.0 / 6,
                             unit * (red - green) + 4.0 / 6));
  hue = select(range > 0, hue, 0);
  return {select(hue < 0, hue + 1, hue), select(value > 0, range / value, 0),
          value};
}

/// The colour of a hue, with each channel between `low` and `low + range`.
Pixel fromHue(const Scalar &hue, const Scalar &low, const Scalar &range) {
  Scalar sector = hue * 6;
  auto channel = [&](const Scalar &x) { return low + range * clamp(x, 0, 1); };
  return {channel(abs(sector - 3) - 1), channel(2 - abs(sector - 2)),
          channel(2 - abs(sector - 4))};
}

Pixel toRgb(const Pixel &hsv) {
  const auto &[hue, saturation, value] = hsv;
  Pixel unit = fromHue(hue, 1 - saturation, saturation);
  return {unit[0] * value, unit[1] * value, unit[2] * value};
}

Tensor lowerAdjustHue(TensorBuilder &b, tf::AdjustHueOp op) {
  Tensor delta = b.get(op.getDelta(), 0, "delta");
  return mapPixels(b, op.getImages(), 3, [&](const Pixel &rgb) {
    Scalar hue = toHsv(rgb)[0] + convert(delta(), rgb[0].dtype());
    return fromHue(hue - roundDown(hue), darkest(rgb),
                   brightest(rgb) - darkest(rgb));
  });
}

Tensor lowerAdjustSaturation(TensorBuilder &b, tf::AdjustSaturationOp op) {
  Tensor scale = b.get(op.getScale(), 0, "the scale");
  return mapPixels(b, op.getImages(), 3, [&](const Pixel &rgb) {
    Pixel hsv = toHsv(rgb);
    hsv[1] = clamp(hsv[1] * convert(scale(), hsv[1].dtype()), 0, 1);
    return toRgb(hsv);
  });
}

Tensor lowerAdjustContrast(TensorBuilder &b, tf::AdjustContrastv2Op op) {
  Tensor x = b.widen(b.get(op.getImages()));
  if (x.rank() < 3)
    b.fail("the images must have a rank of at least 3, not shape ", x.shape());
  Tensor factor =
      b.cast(b.get(op.getContrastFactor(), 0, "the factor"), x.dtype());
  Tensor mean = b.mean(x, {-3, -2}, KeepDims);
  return b.cast((x - mean) * factor + mean, dtypeOf(op));
}

} // namespace

void addColorLowerings(Lowerings &lowerings) {
  lowerings.add<tf::RGBToHSVOp>([](TensorBuilder &b, tf::RGBToHSVOp op) {
    return mapPixels(b, op.getImages(), 1, toHsv);
  });
  lowerings.add<tf::HSVToRGBOp>([](TensorBuilder &b, tf::HSVToRGBOp op) {
    return mapPixels(b, op.getImages(), 1, toRgb);
  });
  lowerings.add<tf::AdjustHueOp>(lowerAdjustHue);
  lowerings.add<tf::AdjustSaturationOp>(lowerAdjustSaturation);
  lowerings.add<tf::AdjustContrastv2Op>(lowerAdjustContrast);
}

} // namespace kiln::lowering
