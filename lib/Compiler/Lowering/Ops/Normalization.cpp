// Ops that shift or scale each channel.

#include "dialects/tf/NNOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

int64_t channelAxis(TensorBuilder &b, const Tensor &x, StringRef format) {
  if (x.rank() < 2)
    b.fail("shape ", x.shape(), " has no channel dimension");
  return format.starts_with("NC") ? 1 : x.rank() - 1;
}

/// A vector with a value for each channel, shaped to broadcast against `x`.
Tensor perChannel(TensorBuilder &b, Value value, StringRef role,
                  const Tensor &x, int64_t axis) {
  Tensor vector = b.get(value, 1, role);
  Dims shape(x.rank() - axis, 1);
  shape[0] = x.dim(axis);
  b.requireEqual(vector.dim(0), shape[0], role, " has ", vector.dim(0),
                 " values, but shape ", x.shape(), " has ", shape[0],
                 " channels");
  return b.reshape(vector, shape);
}

Axes axesOtherThan(int64_t axis, const Tensor &x) {
  Axes others = llvm::to_vector<4>(llvm::seq(x.rank()));
  others.erase(others.begin() + axis);
  return others;
}

template <typename Op>
Tensor lowerBiasAdd(TensorBuilder &b, Op op, StringRef format) {
  Tensor x = b.get(op.getValue());
  return x +
         perChannel(b, op.getBias(), "the bias", x, channelAxis(b, x, format));
}

Tensor lowerBiasAddGrad(TensorBuilder &b, tf::BiasAddGradOp op) {
  Tensor dy = b.get(op.getOutBackprop());
  int64_t axis = channelAxis(b, dy, op.getDataFormat());
  return b.reduce(Combiner::Sum, dy, axesOtherThan(axis, dy), DropDims);
}

/// Each is shaped to broadcast against the input.
struct Moments {
  Tensor mean, variance;
};

Moments measureChannels(TensorBuilder &b, const Tensor &x, int64_t axis) {
  Axes others = axesOtherThan(axis, x);
  Tensor mean = b.mean(x, others, KeepDims);
  Tensor centred = x - mean;
  return {mean, b.mean(centred * centred, others, KeepDims)};
}

/// Bessel's correction of a variance that was measured on the channels of `x`.
Tensor unbias(TensorBuilder &b, const Tensor &variance, const Tensor &x,
              int64_t axis) {
  Dims others = x.shape();
  others.erase(others.begin() + axis);
  Dim count = product(others);
  return b.elementwise(
      [&](Scalar biased) {
        return biased * (b.scalar(count, x.dtype()) /
                         b.scalar(max(count - 1, 1), x.dtype()));
      },
      variance);
}

Moments blend(TensorBuilder &b, const Moments &old, const Moments &now,
              double factor) {
  auto mix = [&](Scalar x, Scalar y) { return (1 - factor) * x + factor * y; };
  return {b.elementwise(mix, old.mean, now.mean),
          b.elementwise(mix, old.variance, now.variance)};
}

template <typename Op>
SmallVector<Tensor> lowerBatchNorm(TensorBuilder &b, Op op) {
  Tensor x = b.widen(b.get(op.getX(), op.getDataFormat().size(), "the input"));
  int64_t axis = channelAxis(b, x, op.getDataFormat());
  auto channels = [&](Value value, StringRef role) {
    return b.cast(perChannel(b, value, role, x, axis), x.dtype());
  };
  // In training, the given moments may be empty unless they are blended in.
  auto given = [&]() -> Moments {
    return {channels(op.getMean(), "the mean"),
            channels(op.getVariance(), "the variance")};
  };
  Moments used = op.getIsTraining() ? measureChannels(b, x, axis) : given();
  Moments running = used;
  if (op.getIsTraining()) {
    running.variance = unbias(b, used.variance, x, axis);
    if (double factor = op.getExponentialAvgFactor().convertToDouble();
        factor != 1)
      running = blend(b, given(), running, factor);
  }

  double epsilon = op.getEpsilon().convertToDouble();
  Tensor scale =
      b.elementwise([&](Scalar v, Scalar s) { return rsqrt(v + epsilon) * s; },
                    used.variance, channels(op.getScale(), "the scale"));
  Tensor y = (x - used.mean) * scale + channels(op.getOffset(), "the offset");
  Type dtype = dtypeOf(op.getScale());
  SmallVector<Tensor> results{b.cast(y, dtypeOf(op.getY()))};
  for (const Tensor &each :
       {running.mean, running.variance, used.mean, used.variance})
    results.push_back(b.cast(b.reshape(each, {x.dim(axis)}), dtype));
  results.push_back(b.full({}, dtype, 0));
  return results;
}

/// An operand that must have the shape of `x`, in its compute type.
Tensor shapedLike(TensorBuilder &b, Value value, StringRef role,
                  const Tensor &x) {
  Tensor tensor = b.get(value);
  b.requireSameShape(tensor.shape(), x.shape(), role, " has shape ",
                     tensor.shape(), ", not ", x.shape());
  return b.widen(b.reshape(tensor, x.shape()));
}

template <typename Op>
SmallVector<Tensor> lowerBatchNormGrad(TensorBuilder &b, Op op) {
  Tensor x = b.widen(b.get(op.getX(), op.getDataFormat().size(), "the input"));
  Tensor dy = shapedLike(b, op.getYBackprop(), "the gradient", x);
  int64_t axis = channelAxis(b, x, op.getDataFormat());
  Axes others = axesOtherThan(axis, x);
  auto channels = [&](Value value, StringRef role) {
    return b.cast(perChannel(b, value, role, x, axis), x.dtype());
  };
  double epsilon = op.getEpsilon().convertToDouble();
  Tensor inverse =
      b.elementwise([&](Scalar v) { return rsqrt(v + epsilon); },
                    channels(op.getReserveSpace_2(), "the variance"));
  Tensor normal = (x - channels(op.getReserveSpace_1(), "the mean")) * inverse;
  Tensor dScale = b.reduce(Combiner::Sum, dy * normal, others, KeepDims);
  Tensor dOffset = b.reduce(Combiner::Sum, dy, others, KeepDims);
  if (op.getIsTraining()) {
    Dim count = 1;
    for (int64_t each : others)
      count *= x.dim(each);
    auto mean = [&](const Tensor &sum) {
      return b.elementwise(
          [&](Scalar each) { return each / b.scalar(count, x.dtype()); }, sum);
    };
    dy = dy - mean(dOffset) - normal * mean(dScale);
  }
  Tensor dx = dy * (channels(op.getScale(), "the scale") * inverse);
  Type dtype = dtypeOf(op.getScaleBackprop());
  return {b.cast(dx, dtypeOf(op.getX())),
          b.cast(b.reshape(dScale, {x.dim(axis)}), dtype),
          b.cast(b.reshape(dOffset, {x.dim(axis)}), dtype), b.empty({0}, dtype),
          b.empty({0}, dtype)};
}

/// The sum of the channels within the op's radius of each.
template <typename Op>
Tensor sumNeighbours(TensorBuilder &b, Op op, const Tensor &x) {
  auto given = static_cast<int64_t>(op.getDepthRadius());
  if (given < 0 || given > INT32_MAX)
    b.fail("depth_radius cannot be ", given);
  Dim radius = min(given, x.dim(3));
  return b.map(x.shape(), x.dtype(), [&](Index i) {
    return b.reduce(Combiner::Sum, {2 * radius + 1}, [&](Index tap) {
      Dim channel = i[3] + tap[0] - radius;
      return x.padded({i[0], i[1], i[2], channel},
                      {channel, x.dim(3) - 1 - channel},
                      numberAttr(x.dtype(), 0));
    });
  });
}

/// What `LRN` raises to the power of minus beta.
template <typename Op>
Tensor localEnergy(TensorBuilder &b, Op op, const Tensor &x) {
  double bias = op.getBias().convertToDouble();
  double alpha = op.getAlpha().convertToDouble();
  return b.elementwise([&](Scalar sum) { return bias + alpha * sum; },
                       sumNeighbours(b, op, x * x));
}

/// Which results TensorFlow makes NaN because of a square that is not finite,
/// although it is outside their windows. It multiplies the squares by a band
/// matrix or, for many channels and two powers, keeps a running sum of them.
Tensor findSpoilt(TensorBuilder &b, tf::LRNOp op, const Tensor &x) {
  constexpr int64_t kMaxBandedChannels = 384;
  Type i32 = b.builder.getI32Type();
  auto extremeChannel = [&](Combiner combiner, double none) {
    return b.map({x.dim(0), x.dim(1), x.dim(2)}, i32, [&](Index i) {
      return b.reduce(combiner, {x.dim(3)}, [&](Index channel) {
        Scalar element = x({i[0], i[1], i[2], channel[0]});
        return select(element * element < HUGE_VAL, none,
                      b.scalar(channel[0], i32));
      });
    });
  };
  Tensor first = extremeChannel(Combiner::Min, INT32_MAX);
  Tensor last = extremeChannel(Combiner::Max, -1);
  double beta = op.getBeta().convertToDouble();
  Dim isBanded = beta == 0.5 || beta == 1
                     ? b.isNegative(x.dim(3) - kMaxBandedChannels - 1)
                     : 1;
  Dim radius = min(static_cast<int64_t>(op.getDepthRadius()), x.dim(3));
  return b.map(x.shape(), b.builder.getI1Type(), [&](Index i) {
    return (first(i.drop_back()) < b.scalar(i[3] - radius, i32)) |
           ((last(i.drop_back()) > b.scalar(i[3] + radius, i32)) &
            (b.scalar(isBanded, i32) != 0));
  });
}

Tensor lowerLRN(TensorBuilder &b, tf::LRNOp op) {
  Tensor x = b.widen(b.get(op.getInput(), 4, "the input"));
  Tensor energy = localEnergy(b, op, x), isSpoilt = findSpoilt(b, op, x);
  Scalar power = -op.getBeta().convertToDouble();
  return b.map(x.shape(), dtypeOf(op), [&](Index i) {
    return select(isSpoilt(i), NAN,
                  x(i) * energy(i).apply<math::PowFOp>(power));
  });
}

Tensor lowerLRNGrad(TensorBuilder &b, tf::LRNGradOp op) {
  Tensor x = b.widen(b.get(op.getInputImage(), 4, "the input"));
  Tensor dy = shapedLike(b, op.getInputGrads(), "the gradient", x);
  Tensor y = shapedLike(b, op.getOutputImage(), "the output", x);
  Tensor energy = localEnergy(b, op, x);
  Tensor pull = sumNeighbours(b, op, dy * y / energy);
  double alpha = op.getAlpha().convertToDouble();
  double beta = op.getBeta().convertToDouble();
  return b.map(x.shape(), dtypeOf(op), [&](Index i) {
    return dy(i) * energy(i).apply<math::PowFOp>(Scalar(-beta)) -
           2 * alpha * beta * x(i) * pull(i);
  });
}

} // namespace

void addNormalizationLowerings(Lowerings &lowerings) {
  lowerings.add<tf::BiasAddOp>([](TensorBuilder &b, tf::BiasAddOp op) {
    return lowerBiasAdd(b, op, op.getDataFormat());
  });
  lowerings.add<tf::BiasAddV1Op>([](TensorBuilder &b, tf::BiasAddV1Op op) {
    return lowerBiasAdd(b, op, "NHWC");
  });
  lowerings.add<tf::BiasAddGradOp>(lowerBiasAddGrad);
  lowerings.add<tf::FusedBatchNormOp, tf::FusedBatchNormV2Op,
                tf::FusedBatchNormV3Op>(
      [](TensorBuilder &b, auto op) { return lowerBatchNorm(b, op); });
  lowerings.add<tf::FusedBatchNormGradOp, tf::FusedBatchNormGradV2Op,
                tf::FusedBatchNormGradV3Op>(
      [](TensorBuilder &b, auto op) { return lowerBatchNormGrad(b, op); });
  lowerings.add<tf::LRNOp>(lowerLRN);
  lowerings.add<tf::LRNGradOp>(lowerLRNGrad);
}

} // namespace kiln::lowering
