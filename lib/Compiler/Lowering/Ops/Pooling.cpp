// Pooling and patches. A gradient gathers from the windows that lie
// over each position, so no two of its iterations store to one element.

#include "dialects/tf/WindowOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Window.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

template <typename Op> Window windowOf(TensorBuilder &b, Op op) {
  bool isVolume = isa<tf::MaxPool3DOp, tf::AvgPool3DOp, tf::MaxPool3DGradOp,
                      tf::AvgPool3DGradOp, tf::ExtractVolumePatchesOp>(*op);
  return Window(b, op, isVolume ? 5 : 4);
}

template <typename Op>
void slidePool(TensorBuilder &b, Window &window, Op op, const Dims &shape) {
  if constexpr (requires { op.getKsizeAttr(); })
    window.slideAll(shape, op.getKsize(), op.getStrides());
  else
    window.slideAll(shape, b.constants(b.get(op.getKsize()), "ksize"),
                    b.constants(b.get(op.getStrides()), "strides"));
}

/// An operand that must have the shape of the pooled input.
Tensor pooledOperand(TensorBuilder &b, const Window &window, Value value,
                     StringRef role) {
  Tensor tensor = window.image(value, role);
  b.requireSameShape(tensor.shape(), window.outputSizes(), role, " has shape ",
                     tensor.shape(), ", but pooling gives ",
                     window.outputSizes());
  return tensor;
}

/// How many taps of a window are inside the input.
Dim tapsInside(const Window &window, Index output) {
  Dim count = 1;
  for (auto [slide, o] : llvm::zip(window.slides(), output)) {
    Dim start = slide.position(o, 0);
    count *= slide.padded
                 ? min(start + slide.taps, slide.inputSize) - max(start, 0)
                 : slide.taps;
  }
  return count;
}

template <typename Op> Tensor lowerAvgPool(TensorBuilder &b, Op op) {
  Window window = windowOf(b, op);
  Tensor x = window.image(op->getOperand(0), "the input");
  slidePool(b, window, op, x.shape());
  return window.restoreFormat(
      b.map(window.outputSizes(), x.dtype(), [&](Index index) {
        Scalar sum = b.reduce(Combiner::Sum, window.taps(), [&](Index tap) {
          return window.element(x, {}, index, tap, {},
                                numberAttr(x.dtype(), 0));
        });
        return sum / b.scalar(tapsInside(window, index), x.dtype());
      }));
}

/// A NaN is passed over. As in TensorFlow, a window over an image starts from
/// the lowest finite number, and one over channels from its first element.
template <typename Op> Tensor lowerMaxPool(TensorBuilder &b, Op op) {
  Window window = windowOf(b, op);
  Tensor x = window.image(op->getOperand(0), "the input");
  slidePool(b, window, op, x.shape());
  bool poolsChannels = window.slides().back().taps != 1;
  TypedAttr lowest = poolsChannels || isa<tf::MaxPool3DOp>(*op)
                         ? b.identity(Combiner::Max, x.dtype())
                         : lowestFinite(b, x.dtype());
  return window.restoreFormat(
      b.map(window.outputSizes(), x.dtype(), [&](Index index) {
        auto under = [&](Index tap) {
          return window.element(x, {}, index, tap, {}, lowest);
        };
        Scalar greatest =
            b.reduce(Combiner::Max, window.taps(), [&](Index tap) {
              return atLeast(under(tap), lowest, x.dtype());
            });
        if (!poolsChannels || !greatest.isFloat())
          return greatest;
        Scalar first = under(Dims(index.size()));
        return select(isNan(first), first, greatest);
      }));
}

/// For each input position, the sum of `share` over the windows that lie on it.
Tensor sumOverWindows(TensorBuilder &b, const Window &window, const Dims &shape,
                      Type dtype,
                      function_ref<Scalar(Index, const Cover &)> share) {
  return window.restoreFormat(b.map(shape, dtype, [&](Index index) {
    return b.reduce(Combiner::Sum, window.overlaps(), [&](Index which) {
      return share(index, window.cover(index, which));
    });
  }));
}

/// The element of a pooled tensor for a window, or zero if there is no window.
Scalar elementFor(const Tensor &pooled, const Cover &cover) {
  return pooled.padded(cover.output, cover.conditions,
                       numberAttr(pooled.dtype(), 0));
}

template <typename Op> Tensor lowerAvgPoolGrad(TensorBuilder &b, Op op) {
  Window window = windowOf(b, op);
  Dims shape = window.imageShape(
      b.sizes(b.get(op.getOrigInputShape(), 1, "orig_input_shape")));
  slidePool(b, window, op, shape);
  Tensor dy = pooledOperand(b, window, op.getGrad(), "the gradient");
  Tensor shares = b.map(dy.shape(), computeTypeOf(dy.dtype()), [&](Index i) {
    return dy(i) / b.scalar(tapsInside(window, i), dy.dtype());
  });
  return sumOverWindows(
      b, window, shape, dy.dtype(),
      [&](Index, const Cover &cover) { return elementFor(shares, cover); });
}

/// The offset in `x` of the first greatest element of each window. As in
/// TensorFlow, a NaN is the greatest only if it comes first.
Tensor findGreatest(TensorBuilder &b, const Window &window, const Tensor &x) {
  Type i64 = b.builder.getI64Type();
  b.require(x.size() - isNonZero(product(window.outputSizes())),
            "a window lies wholly in the padding");
  // A tap in the padding repeats the nearest element, which changes nothing.
  auto under = [&](Index output, Index tap) {
    Dims index;
    for (auto [slide, o, t] : llvm::zip(window.slides(), output, tap)) {
      Dim position = slide.position(o, t);
      index.push_back(slide.padded ? max(min(position, slide.inputSize - 1), 0)
                                   : position);
    }
    return index;
  };
  auto offset = [&](Index output, Index tap) {
    return linearize(under(output, tap), x.shape());
  };
  // A tap's distance from the first is mostly the same in every lane.
  Type narrow =
      isNonNegative(INT32_MAX - x.size()) ? b.builder.getI32Type() : i64;
  return b.map(window.outputSizes(), narrow, [&](Index output) {
    Scalar greatest = b.reduce(Combiner::Max, window.taps(), [&](Index tap) {
      Scalar element = x(under(output, tap));
      return element.isFloat() ? select(isNan(element), -HUGE_VAL, element)
                               : element;
    });
    Dims first(output.size());
    Scalar distance = b.reduce(Combiner::Min, window.taps(), [&](Index tap) {
      return select(
          x(under(output, tap)) == greatest,
          b.scalar(offset(output, tap) - offset(output, first), narrow),
          b.scalar(x.size(), narrow));
    });
    return b.scalar(offset(output, first), narrow) +
           select(isNan(x(under(output, first))), 0, distance);
  });
}

template <typename Op> Tensor lowerMaxPoolGrad(TensorBuilder &b, Op op) {
  Window window = windowOf(b, op);
  Tensor x = window.image(op.getOrigInput(), "the input");
  slidePool(b, window, op, x.shape());
  pooledOperand(b, window, op.getOrigOutput(), "the output");
  Tensor dy = pooledOperand(b, window, op.getGrad(), "the gradient");
  Tensor chosen = findGreatest(b, window, x);
  return sumOverWindows(
      b, window, x.shape(), dy.dtype(), [&](Index index, const Cover &cover) {
        Scalar here = b.scalar(linearize(index, x.shape()), chosen.dtype());
        return select(elementFor(chosen, cover) == here, elementFor(dy, cover),
                      0);
      });
}

Tensor lowerMaxPool3DGrad(TensorBuilder &b, tf::MaxPool3DGradOp op) {
  // TensorFlow counts every element that is this near to the greatest.
  constexpr double kTie = 1e-5;
  Window window = windowOf(b, op);
  Tensor x = window.image(op.getOrigInput(), "the input");
  slidePool(b, window, op, x.shape());
  Tensor y = pooledOperand(b, window, op.getOrigOutput(), "the output");
  Tensor dy = pooledOperand(b, window, op.getGrad(), "the gradient");
  return sumOverWindows(
      b, window, x.shape(), dy.dtype(), [&](Index index, const Cover &cover) {
        return select(abs(x(index) - elementFor(y, cover)) < kTie,
                      elementFor(dy, cover), 0);
      });
}

/// How far from the start of the input an argmax of image `batch` counts from.
template <typename Op>
Dim argmaxOrigin(Op op, const Tensor &x, const Dim &batch) {
  return op.getIncludeBatchInIndex()
             ? 0
             : batch * product(Index(x.shape()).drop_front());
}

SmallVector<Tensor> lowerMaxPoolWithArgmax(TensorBuilder &b,
                                           tf::MaxPoolWithArgmaxOp op) {
  Window window = windowOf(b, op);
  Tensor x = window.image(op.getInput(), "the input");
  slidePool(b, window, op, x.shape());
  if (window.slides()[0].taps != 1 || window.slides()[0].stride != 1)
    b.unsupported("the batch dimension cannot be pooled");
  Tensor chosen = findGreatest(b, window, x), flat = b.reshape(x, {x.size()});
  return {b.map(chosen.shape(), x.dtype(),
                [&](Index i) { return flat(b.indexFrom(chosen(i))); }),
          b.map(chosen.shape(), dtypeOf(op.getArgmax()), [&](Index i) {
            return chosen(i) -
                   b.scalar(argmaxOrigin(op, x, i[0]), chosen.dtype());
          })};
}

Tensor lowerMaxPoolGradWithArgmax(TensorBuilder &b,
                                  tf::MaxPoolGradWithArgmaxOp op) {
  Window window = windowOf(b, op);
  Tensor x = window.image(op.getInput(), "the input");
  slidePool(b, window, op, x.shape());
  Tensor dy = pooledOperand(b, window, op.getGrad(), "the gradient");
  Tensor argmax = pooledOperand(b, window, op.getArgmax(), "argmax");
  b.require(x.size() - isNonZero(dy.size()), "the input is empty");
  Type i64 = b.builder.getI64Type();
  auto add = [&](Index step, ElementFn soFar) {
    Dims index = delinearize(step[0], dy.shape());
    Scalar offset = convert(argmax(index), i64) +
                    b.scalar(argmaxOrigin(op, x, index[0]), i64);
    Dim target = b.indexFrom(b.check(
        (offset >= 0) & (offset < b.scalar(x.size(), i64)), offset,
        Message("the argmax at position ", step[0], " is outside the input")));
    return Update{{target}, soFar(target) + dy(index)};
  };
  Tensor zeros = b.full({x.size()}, computeTypeOf(x.dtype()), 0);
  return b.reshape(b.cast(b.scan(zeros, {dy.size()}, add), x.dtype()),
                   x.shape());
}

template <typename Op>
Tensor lowerPatches(TensorBuilder &b, Op op, ArrayRef<int64_t> rates) {
  Window window = windowOf(b, op);
  Tensor x = window.image(op->getOperand(0), "the input");
  Axes sizes = window.perAxis(op.getKsizes(), "ksizes");
  if (sizes.front() != 1 || sizes.back() != 1)
    b.unsupported("a patch cannot span the batch or the channels");
  window.slideSpatial(x.shape(), Dims(sizes.begin() + 1, sizes.end()),
                      op.getStrides(), rates);
  Dims positions = chain({x.dim(0), window.outputSizes()});
  Dims patch = chain({window.taps(), x.dim(-1)});
  Tensor patches = b.map(chain({positions, patch}), x.dtype(), [&](Index i) {
    return window.element(x, i[0], i.drop_front(), i.take_back(patch.size()),
                          i.back(), numberAttr(x.dtype(), 0));
  });
  return b.reshape(patches, chain({positions, product(patch)}));
}

} // namespace

void addPoolingLowerings(Lowerings &lowerings) {
  lowerings.add<tf::MaxPoolOp, tf::MaxPoolV2Op, tf::MaxPool3DOp>(
      [](TensorBuilder &b, auto op) { return lowerMaxPool(b, op); });
  lowerings.add<tf::AvgPoolOp, tf::AvgPool3DOp>(
      [](TensorBuilder &b, auto op) { return lowerAvgPool(b, op); });
  lowerings.add<tf::AvgPoolGradOp, tf::AvgPool3DGradOp>(
      [](TensorBuilder &b, auto op) { return lowerAvgPoolGrad(b, op); });
  lowerings.add<tf::MaxPoolGradOp, tf::MaxPoolGradV2Op>(
      [](TensorBuilder &b, auto op) { return lowerMaxPoolGrad(b, op); });
  lowerings.add<tf::MaxPool3DGradOp>(lowerMaxPool3DGrad);
  lowerings.add<tf::MaxPoolWithArgmaxOp>(lowerMaxPoolWithArgmax);
  lowerings.add<tf::MaxPoolGradWithArgmaxOp>(lowerMaxPoolGradWithArgmax);
  lowerings.add<tf::ExtractImagePatchesOp>([](TensorBuilder &b, auto op) {
    return lowerPatches(b, op, op.getRates());
  });
  lowerings.add<tf::ExtractVolumePatchesOp>(
      [](TensorBuilder &b, auto op) { return lowerPatches(b, op, {}); });
}

} // namespace kiln::lowering
