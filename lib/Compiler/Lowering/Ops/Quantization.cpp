// The order of the arithmetic here decides which way a value near a half goes,
// so it is TensorFlow's.

#include "dialects/tf/QuantizationOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Levels.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// Both ends broadcast against the input.
struct Range {
  Tensor low, high;
};

/// A range that has been moved so that zero is one of its steps.
struct Steps {
  template <typename Op>
  Steps(Op op, const Scalar &min, const Scalar &max)
      : isEmpty((min == 0) & (max == 0)) {
    double first = op.getNarrowRange();
    double last = std::ldexp(1.0, static_cast<int>(op.getNumBits())) - 1;
    size = (max - min) / (last - first);
    perUnit = (last - first) / (max - min);
    Scalar zero = roundAway(clamp(first - min / size, first, last));
    low = (first - zero) * size;
    high = (last - zero) * size;
  }

  Scalar isEmpty, size = 0, perUnit = 0, low = 0, high = 0;
};

template <typename Op> Range rangeOf(TensorBuilder &b, Op op, const Tensor &x) {
  if (op.getNumBits() < 2 || op.getNumBits() > 16)
    b.fail("num_bits must be from 2 to 16");
  if constexpr (requires { op.getMinAttr(); }) {
    double low = op.getMin().convertToDouble();
    double high = op.getMax().convertToDouble();
    if (!(low < high))
      b.fail("min must be less than max");
    return {b.full({}, x.dtype(), low), b.full({}, x.dtype(), high)};
  } else {
    Dims shape;
    if (isa<tf::FakeQuantWithMinMaxVarsPerChannelOp,
            tf::FakeQuantWithMinMaxVarsPerChannelGradientOp>(*op))
      shape.push_back(x.dim(b.axis(-1, x.rank())));
    auto end = [&](Value value) {
      Tensor tensor = b.get(value);
      b.requireSameShape(tensor.shape(), shape, "min and max must have shape ",
                         shape, ", not ", tensor.shape());
      return b.reshape(tensor, shape);
    };
    return {end(op.getMin()), end(op.getMax())};
  }
}

template <typename Op> Tensor lowerFakeQuant(TensorBuilder &b, Op op) {
  Tensor inputs = b.get(op.getInputs());
  Range range = rangeOf(b, op, inputs);
  bool divides = isa<tf::FakeQuantWithMinMaxVarsOp>(*op);
  auto round = [&](Scalar x, Scalar min, Scalar max) {
    Steps steps(op, min, max);
    Scalar zero = roundDown(-steps.low * steps.perUnit + 0.5);
    Scalar shifted = clamp(x, steps.low, steps.high) - steps.low;
    Scalar count = divides ? shifted / steps.size : shifted * steps.perUnit;
    return select(steps.isEmpty, 0, roundDown(count - zero + 0.5) * steps.size);
  };
  return b.elementwise(round, inputs, range.low, range.high);
}

template <typename Op>
std::array<Tensor, 3> lowerFakeQuantGradient(TensorBuilder &b, Op op) {
  Tensor inputs = b.get(op.getInputs()), gradients = b.get(op.getGradients());
  b.requireSameShape(gradients.shape(), inputs.shape(), "the gradients have ",
                     "shape ", gradients.shape(), ", not ", inputs.shape());
  Range range = rangeOf(b, op, inputs);
  auto where = [&](auto holds) {
    return b.elementwise(
        [&](Scalar dy, Scalar x, Scalar min, Scalar max) {
          return dy * convert(holds(x, Steps(op, min, max)), dy.dtype());
        },
        gradients, inputs, range.low, range.high);
  };
  Axes axes = llvm::to_vector<4>(llvm::seq(inputs.rank() - range.low.rank()));
  Tensor within = where([](const Scalar &x, const Steps &steps) {
    return steps.isEmpty | ((x >= steps.low) & (x <= steps.high));
  });
  Tensor below = where([](const Scalar &x, const Steps &steps) {
    return ~steps.isEmpty & (x < steps.low);
  });
  Tensor above = where([](const Scalar &x, const Steps &steps) {
    return ~steps.isEmpty & (x > steps.high);
  });
  return {within, b.reduce(Combiner::Sum, below, axes, DropDims),
          b.reduce(Combiner::Sum, above, axes, DropDims)};
}

/// An axis with a range for each position, or -1 if there is one for all.
int64_t rangeAxis(TensorBuilder &b, uint64_t attribute, const Tensor &x) {
  auto axis = static_cast<int64_t>(attribute);
  if (axis < -1 || axis >= x.rank())
    b.fail("axis ", axis, " is outside [-1, ", x.rank(), ")");
  return axis;
}

/// The range in the op's second and third operands.
Range givenRange(TensorBuilder &b, Operation *op, const Tensor &x,
                 int64_t axis) {
  Dims shape(x.rank(), 1);
  if (axis >= 0)
    shape[axis] = x.dim(axis);
  auto end = [&](Value value) {
    Tensor tensor = b.get(value);
    b.requireEqual(tensor.size(), product(shape), "the range has ",
                   tensor.size(), " values, not ", product(shape));
    return b.widen(b.reshape(tensor, shape));
  };
  return {end(op->getOperand(1)), end(op->getOperand(2))};
}

template <typename Op>
Range givenOrMeasuredRange(TensorBuilder &b, Op op, const Tensor &x) {
  int64_t axis = rangeAxis(b, op.getAxis(), x);
  Axes others = llvm::to_vector<4>(llvm::seq(x.rank()));
  llvm::erase(others, axis);
  if (!op.getRangeGiven())
    return {b.reduce(Combiner::Min, x, others, KeepDims),
            b.reduce(Combiner::Max, x, others, KeepDims)};
  Range range = givenRange(b, op, x, axis);
  if (axis < 0)
    range.low = b.elementwise(
        [&](Scalar low, Scalar high) {
          return b.check(low <= high, low,
                         Message("input_min cannot exceed input_max"));
        },
        range.low, range.high);
  return range;
}

template <typename Op>
Tensor lowerQuantizeAndDequantize(TensorBuilder &b, Op op) {
  bool isSigned = op.getSignedInput(), halfUp = op.getRoundMode() == "HALF_UP";
  if (op.getNumBits() < 1 || op.getNumBits() > (isSigned ? 61 : 62))
    b.fail("num_bits cannot be ", static_cast<int64_t>(op.getNumBits()));
  double last =
      std::ldexp(1.0, static_cast<int>(op.getNumBits()) - isSigned) - 1;
  double first = !isSigned ? 0 : op.getNarrowRange() ? -last : -last - 1;
  Tensor input = b.widen(b.get(op.getInput()));
  Range range = givenOrMeasuredRange(b, op, input);
  double largest = input.dtype().isF64() ? std::numeric_limits<double>::max()
                                         : std::numeric_limits<float>::max();
  auto round = [&](Scalar x, Scalar min, Scalar max) {
    // The end that needs the longer step decides it, and the other end moves.
    Scalar byMin = select(first * min > 0, first / min, largest);
    Scalar byMax = select(last * max > 0, last / max, largest);
    Scalar minDecides = byMin < byMax;
    Scalar step = select(minDecides, min / first, max / last);
    if (op.getRangeGiven())
      x = clamp(x, select(minDecides, min, first * step),
                select(minDecides, last * step, max));
    Scalar count = x * select(minDecides, byMin, byMax);
    return step *
           (halfUp ? roundDown(count + 0.5) : count.apply<math::RoundEvenOp>());
  };
  return b.cast(b.elementwise(round, input, range.low, range.high),
                dtypeOf(op));
}

Tensor lowerDequantize(TensorBuilder &b, tf::DequantizeOp op) {
  StringRef mode = op.getMode();
  Tensor input = b.get(op.getInput());
  Range range = givenRange(b, op, input, rangeAxis(b, op.getAxis(), input));
  double count =
      std::ldexp(1.0, static_cast<int>(input.dtype().getIntOrFloatBitWidth()));
  double first = input.dtype().isUnsignedInteger() ? 0 : -count / 2;
  auto restore = [&](Scalar level, Scalar min, Scalar max) {
    Scalar x = convert(level, min.dtype()), step = (max - min) / (count - 1);
    if (mode == "MIN_COMBINED")
      return (x - first) * step + min;
    if (mode == "MIN_FIRST")
      return select(min == max, min, roundAway(min / step) * step) -
             first * step + x * step;
    step = max / (first + count - 1);
    return x * (first == 0
                    ? step
                    : maximum(min / (first + op.getNarrowRange()), step));
  };
  return b.cast(b.elementwise(restore, input, range.low, range.high),
                dtypeOf(op));
}

/// The range of `QuantizeV2`: it holds zero, and is not too narrow.
Range widenedRange(TensorBuilder &b, tf::QuantizeV2Op op, const Range &given) {
  double share = op.getEnsureMinimumRange().convertToDouble();
  Tensor low =
      b.elementwise([](Scalar min) { return minimum(min, 0); }, given.low);
  Tensor high = b.elementwise(
      [&](Scalar min, Scalar max) {
        max = b.check(~(max < min), max,
                      Message("min_range cannot exceed max_range"));
        Scalar least = maximum(maximum(abs(min), abs(max)), 1) * share;
        return maximum(maximum(max, minimum(min, 0) + least), 0);
      },
      given.low, given.high);
  return {low, high};
}

std::array<Tensor, 3> lowerQuantize(TensorBuilder &b, tf::QuantizeV2Op op) {
  Tensor input = b.get(op.getInput());
  int64_t axis = rangeAxis(b, op.getAxis(), input);
  Range range = widenedRange(b, op, givenRange(b, op, input, axis));
  Levels levels(dtypeOf(op.getOutput()));
  StringRef mode = op.getMode();
  bool toEven = op.getRoundMode() == "HALF_TO_EVEN";
  if (toEven && mode != "SCALED")
    b.fail("HALF_TO_EVEN needs the mode SCALED");
  double first = levels.first + op.getNarrowRange();
  Tensor scale = b.elementwise(
      [&](Scalar min, Scalar max) {
        constexpr double kLargest = std::numeric_limits<float>::max();
        if (mode != "SCALED")
          return convert(levels.steps / Levels::toDouble(max - min),
                         min.dtype());
        return minimum(
            select(first * min > 0, first / min, kLargest),
            select(levels.last * max > 0, levels.last / max, kLargest));
      },
      range.low, range.high);
  if (mode == "SCALED")
    range = {b.full({}, scale.dtype(), first) / scale,
             b.full({}, scale.dtype(), levels.last) / scale};
  auto round = [&](Scalar x, Scalar min, Scalar max, Scalar perUnit) {
    if (mode == "MIN_FIRST")
      return levels.levelOf(x, min, max);
    x = clamp(x, min, max);
    if (mode == "SCALED")
      return toEven ? (x * perUnit).apply<math::RoundEvenOp>()
                    : roundAway(x * perUnit);
    x = (x - min) * perUnit;
    return levels.first < 0 ? roundAway(x + levels.first) : roundDown(x + 0.5);
  };
  Tensor rounded = b.elementwise(round, input, range.low, range.high, scale);
  Dims ends;
  if (axis >= 0 &&
      b.constant(isNonZero(input.dim(axis) - 1), "whether there is one range"))
    ends.push_back(input.dim(axis));
  return {b.map(input.shape(), levels.dtype,
                [&](Index i) { return levels.nearest(rounded(i)); }),
          b.reshape(range.low, ends), b.reshape(range.high, ends)};
}

} // namespace

void addQuantizationLowerings(Lowerings &lowerings) {
  lowerings.add<tf::DequantizeOp>(lowerDequantize);
  lowerings.add<tf::FakeQuantWithMinMaxArgsOp, tf::FakeQuantWithMinMaxVarsOp,
                tf::FakeQuantWithMinMaxVarsPerChannelOp>(
      [](TensorBuilder &b, auto op) { return lowerFakeQuant(b, op); });
  lowerings.add<tf::FakeQuantWithMinMaxArgsGradientOp,
                tf::FakeQuantWithMinMaxVarsGradientOp,
                tf::FakeQuantWithMinMaxVarsPerChannelGradientOp>(
      [](TensorBuilder &b, auto op) { return lowerFakeQuantGradient(b, op); });
  lowerings.add<tf::QuantizeAndDequantizeV2Op, tf::QuantizeAndDequantizeV4Op>(
      [](TensorBuilder &b, auto op) {
        return lowerQuantizeAndDequantize(b, op);
      });
  lowerings.add<tf::QuantizeV2Op>(lowerQuantize);
}

} // namespace kiln::lowering
