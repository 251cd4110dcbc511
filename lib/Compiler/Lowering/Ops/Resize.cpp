// Every resize is separable: along each axis, an output is a weighted sum of a
// few inputs. The positions are computed in float32, as TensorFlow does, since
// their rounding decides which pixels are read.

#include "dialects/tf/ImageOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Images.h"

#include "llvm/ADT/StringSwitch.h"

#include <numbers>

using namespace mlir;

namespace kiln::lowering {
namespace {

/// One axis of a resize.
struct Axis {
  Scalar real(const Dim &value) const {
    return b.scalar(value, b.builder.getF32Type());
  }
  /// The inputs for each output.
  Scalar scale() const {
    Dim corner = alignCorners ? min(min(from, to) - 1, 1) : 0;
    return real(from - corner) / real(to - corner);
  }
  Scalar source(const Dim &output) const {
    return halfPixel ? (real(output) + 0.5) * scale() - 0.5
                     : real(output) * scale();
  }
  Dim nearest(const Dim &output) const {
    Scalar position = (real(output) + (halfPixel ? 0.5 : 0)) * scale();
    return clampedIndex(
        b, alignCorners ? roundAway(position) : roundDown(position), from);
  }

  TensorBuilder &b;
  /// 0 for the height, and 1 for the width.
  int64_t number;
  Dim from, to;
  bool alignCorners = false, halfPixel = false;
};

template <typename Op>
Axis axisOf(TensorBuilder &b, Op op, int64_t number, Index from, Index to) {
  Axis axis{b, number, from[number], to[number]};
  if constexpr (requires { op.getAlignCorners(); })
    axis.alignCorners = op.getAlignCorners();
  if constexpr (requires { op.getHalfPixelCenters(); })
    axis.halfPixel = op.getHalfPixelCenters();
  if (axis.alignCorners && axis.halfPixel)
    b.fail("align_corners and half_pixel_centers exclude each other");
  return axis;
}

struct Tap {
  Dim input;
  Scalar weight;
};

/// [outputs, taps] tables. An input of -1 is left out.
struct Taps {
  Tensor inputs, weights;
};

Taps tabulate(const Axis &axis, const Dim &count,
              function_ref<Tap(const Dim &output, const Dim &tap)> tap) {
  TensorBuilder &b = axis.b;
  Type i64 = b.builder.getI64Type();
  return {b.map({axis.to, count}, i64,
                [&](Index i) { return b.scalar(tap(i[0], i[1]).input, i64); }),
          b.map({axis.to, count}, b.builder.getF32Type(),
                [&](Index i) { return tap(i[0], i[1]).weight; })};
}

/// Makes the weights of each output sum to one, unless they sum to nothing.
Taps normalize(TensorBuilder &b, Taps taps) {
  constexpr double kNothing = 1000 * std::numeric_limits<float>::min();
  taps.weights = b.elementwise(
      [&](Scalar weight, Scalar total) {
        return select(abs(total) >= kNothing, weight * (1 / total), 0);
      },
      taps.weights, b.reduce(Combiner::Sum, taps.weights, 1, KeepDims));
  return taps;
}

/// `input` where the condition holds, and otherwise -1.
Dim onlyIf(TensorBuilder &b, const Scalar &condition, const Dim &input) {
  return b.indexFrom(
      select(condition, b.scalar(input, b.builder.getI64Type()), -1));
}

Taps nearestTaps(const Axis &axis) {
  return tabulate(axis, 1, [&](const Dim &output, const Dim &) {
    return Tap{axis.nearest(output), axis.real(1)};
  });
}

Taps linearTaps(const Axis &axis) {
  return tabulate(axis, 2, [&](const Dim &output, const Dim &tap) {
    Scalar source = axis.source(output), below = roundDown(source);
    Scalar first = axis.real(tap) == 0, fraction = source - below;
    return Tap{
        clampedIndex(axis.b, select(first, below, roundUp(source)), axis.from),
        select(first, 1 - fraction, fraction)};
  });
}

/// Keys's cubic kernel, for distances from 0 to 2.
Scalar cubic(const Scalar &x, double a) {
  return select(x <= 1, ((a + 2) * x - (a + 3)) * x * x + 1,
                ((a * x - 5 * a) * x + 8 * a) * x - 4 * a);
}

Taps cubicTaps(const Axis &axis) {
  // TensorFlow looks its weights up in a table with this many steps a pixel.
  constexpr double kSteps = 1024;
  Taps taps = tabulate(axis, 4, [&](const Dim &output, const Dim &tap) {
    Scalar source = axis.source(output), below = roundDown(source);
    Scalar fraction =
        ((source - below) * kSteps).apply<math::RoundEvenOp>() / kSteps;
    Scalar position = below + axis.real(tap - 1);
    Scalar weight = cubic(abs(axis.real(tap - 1) - fraction),
                          axis.halfPixel ? -0.5 : -0.75);
    if (axis.halfPixel)
      weight = select((position >= 0) & (position < axis.real(axis.from)),
                      weight, 0);
    return Tap{clampedIndex(axis.b, position, axis.from), weight};
  });
  return axis.halfPixel ? normalize(axis.b, taps) : taps;
}

Taps areaTaps(const Axis &axis) {
  Dim widest = ceilDiv(axis.from, axis.to - axis.alignCorners) + 2;
  return tabulate(axis, widest, [&](const Dim &output, const Dim &tap) {
    Scalar begin = axis.source(output), end = axis.source(output + 1);
    Scalar pixel = roundDown(begin) + axis.real(tap);
    Scalar covered = select(
        pixel < begin, select(pixel + 1 > end, axis.scale(), pixel + 1 - begin),
        clamp(end - pixel, 0, 1));
    return Tap{
        onlyIf(axis.b, pixel < end, clampedIndex(axis.b, pixel, axis.from)),
        covered / axis.scale()};
  });
}

/// A filter of `ScaleAndTranslate`, as a function of the distance.
struct Filter {
  double radius = 0;
  Scalar (*weight)(const Scalar &) = nullptr;
};

template <int Radius> Scalar lanczos(const Scalar &x) {
  Scalar angle = std::numbers::pi * x;
  Scalar weight = Radius * angle.apply<math::SinOp>() *
                  (angle / Radius).apply<math::SinOp>() / (angle * angle);
  return select(x <= 1e-3, 1, weight);
}

Scalar gaussian(const Scalar &x) { return select(x < 1.5, exp(-2 * x * x), 0); }

Scalar box(const Scalar &x) {
  return 0.5 * (convert(x < 0.5, x.dtype()) + convert(x <= 0.5, x.dtype()));
}

Scalar mitchell(const Scalar &x) {
  return select(x < 1, (7.0 / 6 * x - 2) * x * x + 8.0 / 9,
                ((-7.0 / 18 * x + 2) * x - 10.0 / 3) * x + 16.0 / 9);
}

Filter filterNamed(TensorBuilder &b, StringRef name) {
  Filter filter =
      llvm::StringSwitch<Filter>(name.lower())
          .Case("lanczos1", {1, lanczos<1>})
          .Case("lanczos3", {3, lanczos<3>})
          .Case("lanczos5", {5, lanczos<5>})
          .Case("gaussian", {1.5, gaussian})
          .Case("box", {1, box})
          .Case("triangle", {1, [](const Scalar &x) { return 1 - x; }})
          .Case("keyscubic",
                {2, [](const Scalar &x) { return cubic(x, -0.5); }})
          .Case("mitchellcubic", {2, mitchell})
          .Default({});
  if (!filter.weight)
    b.fail("'", name, "' is not a kernel_type");
  return filter;
}

template <typename Op> Taps filterTaps(const Axis &axis, Op op) {
  TensorBuilder &b = axis.b;
  Filter filter = filterNamed(b, op.getKernelType());
  auto ofAxis = [&](Value value, StringRef role) {
    Tensor pair = b.get(value, 1, role);
    b.requireEqual(pair.dim(0), 2, role, " must have two elements");
    return b.take(pair, 0, axis.number);
  };
  Tensor scale = ofAxis(op.getScale(), "the scale");
  Tensor shift = ofAxis(op.getTranslation(), "the translation");
  auto stretch = [&] {
    return op.getAntialias() ? maximum(1 / scale(), 1) : axis.real(1);
  };
  Tensor widest = b.map({}, b.builder.getI64Type(), [&](Index) {
    Scalar span = 2 * roundUp(filter.radius * stretch()) + 1;
    return b.check(scale() > 0, minimum(span, axis.real(axis.from)),
                   Message("the scale must be positive"));
  });
  auto tapOf = [&](const Dim &output, const Dim &tap) {
    Scalar step = 1 / scale(), reach = filter.radius * stretch();
    Scalar centre = (axis.real(output) + 0.5) * step + -step * shift();
    Scalar last = axis.real(axis.from - 1);
    Scalar pixel =
        clamp(roundUp(centre - reach - 0.5), 0, last) + axis.real(tap);
    Scalar distance = abs((pixel + 0.5 - centre) * (1 / stretch()));
    Scalar used = (centre >= 0) & (centre <= last + 1) & (pixel <= last) &
                  (distance < filter.radius);
    return Tap{onlyIf(b, used, clampedIndex(b, pixel, axis.from)),
               select(used, filter.weight(distance), 0)};
  };
  return normalize(b, tabulate(axis, b.sizes(widest).front(), tapOf));
}

Tensor resample(const Axis &axis, const Tensor &x, const Taps &taps) {
  TensorBuilder &b = axis.b;
  int64_t along = axis.number + 1;
  Dims shape = x.shape();
  shape[along] = axis.to;
  return b.map(shape, taps.weights.dtype(), [&](Index i) {
    return b.reduce(Combiner::Sum, {taps.inputs.dim(1)}, [&](Index tap) {
      Dims source(i), entry{i[along], tap[0]};
      source[along] = b.indexFrom(taps.inputs(entry));
      Scalar pixel = x.padded(source, source[along], numberAttr(x.dtype(), 0));
      return convert(pixel, taps.weights.dtype()) * taps.weights(entry);
    });
  });
}

/// The transpose of `resample`.
Tensor spreadBack(const Axis &axis, const Tensor &dy, const Taps &taps) {
  TensorBuilder &b = axis.b;
  int64_t along = axis.number + 1;
  Dims shape = dy.shape(), loops = shape;
  shape[along] = axis.from;
  loops.erase(loops.begin() + along);
  loops.insert(loops.begin(), taps.inputs.size());
  Type wide = b.accumulatorOf(dy.dtype(), axis.to);
  auto add = [&](Index i, ElementFn soFar) {
    Dims entry = delinearize(i[0], taps.inputs.shape());
    Dim input = b.indexFrom(taps.inputs(entry));
    Dims source(i.drop_front());
    source.insert(source.begin() + along, entry[0]);
    Dims target = source;
    target[along] = max(input, 0);
    Scalar share = dy.padded(source, input, numberAttr(dy.dtype(), 0)) *
                   convert(taps.weights(entry), dy.dtype());
    return Update{target, soFar(target) + convert(share, wide)};
  };
  return b.cast(b.scan(b.full(shape, wide, 0), loops, add), dy.dtype());
}

using TapsFn = function_ref<Taps(const Axis &)>;

/// The images, and the axes that resize them.
template <typename Op>
std::tuple<Tensor, Axis, Axis> resizeOf(TensorBuilder &b, Op op) {
  Tensor x = getImages(b, op.getImages());
  b.require(x.dim(3) - 1, "the images have no channels");
  Dims from{x.dim(1), x.dim(2)}, to = getImageSize(b, op.getSize());
  return {x, axisOf(b, op, 0, from, to), axisOf(b, op, 1, from, to)};
}

template <typename Op>
Tensor lowerResize(TensorBuilder &b, Op op, TapsFn tapsOf) {
  auto [x, rows, columns] = resizeOf(b, op);
  Tensor resized = resample(rows, x, tapsOf(rows));
  return resample(columns, resized, tapsOf(columns));
}

Tensor lowerNearest(TensorBuilder &b, tf::ResizeNearestNeighborOp op) {
  auto [x, rows, columns] = resizeOf(b, op);
  Tensor ys = nearestTaps(rows).inputs, xs = nearestTaps(columns).inputs;
  return b.map({x.dim(0), rows.to, columns.to, x.dim(3)}, x.dtype(),
               [&](Index i) {
                 return x({i[0], b.indexFrom(ys({i[1], 0})),
                           b.indexFrom(xs({i[2], 0})), i[3]});
               });
}

/// In one pass, since four taps are too few to repay a second.
Tensor lowerBilinear(TensorBuilder &b, tf::ResizeBilinearOp op) {
  auto [x, rows, columns] = resizeOf(b, op);
  Type f32 = dtypeOf(op);
  Dims shape{x.dim(0), rows.to, columns.to, x.dim(3)};
  if (shape == x.shape())
    return b.cast(x, f32);
  Taps ys = linearTaps(rows), xs = linearTaps(columns);
  return b.map(shape, f32, [&](Index i) {
    auto at = [&](int down, int across) {
      return convert(x({i[0], b.indexFrom(ys.inputs({i[1], down})),
                        b.indexFrom(xs.inputs({i[2], across})), i[3]}),
                     f32);
    };
    return bilinear(ys.weights({i[1], 1}), xs.weights({i[2], 1}), at);
  });
}

template <typename Op>
Tensor lowerGradient(TensorBuilder &b, Op op, TapsFn tapsOf) {
  Tensor dy = b.get(op.getGrads(), 4, "the gradient");
  Dims from, to{dy.dim(1), dy.dim(2)};
  if constexpr (requires { op.getSize(); }) {
    from = getImageSize(b, op.getSize());
  } else {
    Tensor x = getImages(b, op.getOriginalImage());
    from = {x.dim(1), x.dim(2)};
    b.requireSameShape({x.dim(0), x.dim(3)}, {dy.dim(0), dy.dim(3)},
                       "a gradient of shape ", dy.shape(),
                       " does not suit images of shape ", x.shape());
  }
  dy = b.cast(dy, computeTypeOf(dtypeOf(op)));
  for (int64_t number : {0, 1}) {
    Axis axis = axisOf(b, op, number, from, to);
    dy = spreadBack(axis, dy, tapsOf(axis));
  }
  return b.cast(dy, dtypeOf(op));
}

template <typename Op>
void addResize(Lowerings &l, Taps (*taps)(const Axis &)) {
  l.add<Op>([=](TensorBuilder &b, Op op) { return lowerResize(b, op, taps); });
}

template <typename Op>
void addGradient(Lowerings &l, Taps (*taps)(const Axis &)) {
  l.add<Op>(
      [=](TensorBuilder &b, Op op) { return lowerGradient(b, op, taps); });
}

} // namespace

void addResizeLowerings(Lowerings &lowerings) {
  lowerings.add<tf::ResizeNearestNeighborOp>(lowerNearest);
  lowerings.add<tf::ResizeBilinearOp>(lowerBilinear);
  addResize<tf::ResizeBicubicOp>(lowerings, cubicTaps);
  addResize<tf::ResizeAreaOp>(lowerings, areaTaps);
  addGradient<tf::ResizeNearestNeighborGradOp>(lowerings, nearestTaps);
  addGradient<tf::ResizeBilinearGradOp>(lowerings, linearTaps);
  addGradient<tf::ResizeBicubicGradOp>(lowerings, cubicTaps);
  lowerings.add<tf::ScaleAndTranslateOp>([](TensorBuilder &b, auto op) {
    return lowerResize(b, op, [&](const Axis &x) { return filterTaps(x, op); });
  });
  lowerings.add<tf::ScaleAndTranslateGradOp>([](TensorBuilder &b, auto op) {
    return lowerGradient(b, op,
                         [&](const Axis &x) { return filterTaps(x, op); });
  });
}

} // namespace kiln::lowering
