#include "dialects/tf/QuantizationOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Levels.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// Integers, and the float32 scalars that their first and last levels stand
/// for.
struct Quantized {
  std::array<Tensor, 3> results() const { return {values, low, high}; }
  Levels levels() const { return Levels(values.dtype()); }
  /// Inside an `ElementFn`.
  Scalar levelOf(double number) const {
    return levels().levelOf(Scalar(number).like(Levels::toDouble(low())), low(),
                            high());
  }

  Tensor values, low, high;
};

Tensor getEnd(TensorBuilder &b, Value value) {
  Tensor end = b.get(value);
  b.requireEqual(end.size(), 1,
                 "the end of a range must be a scalar, not of shape ",
                 end.shape());
  return b.reshape(end, {});
}

/// Operand `values`, whose range is operand `low` and the next.
Quantized get(TensorBuilder &b, Operation *op, unsigned values = 0,
              unsigned low = 1) {
  return {b.get(op->getOperand(values)), getEnd(b, op->getOperand(low)),
          getEnd(b, op->getOperand(low + 1))};
}

/// `x` in the range that it uses, and that holds zero.
Quantized withUsedRange(TensorBuilder &b, const Quantized &x) {
  auto end = [&](Combiner combiner) {
    return b.map({}, x.low.dtype(), [&](Index) {
      Scalar number = x.levels().numberOf(
          b.reduce(combiner, x.values.shape(), x.values), x.low(), x.high());
      return combiner == Combiner::Min ? minimum(number, 0) : number;
    });
  };
  return {x.values, end(Combiner::Min), end(Combiner::Max)};
}

/// From int32 to uint8, in TensorFlow's fixed point.
Quantized requantize(TensorBuilder &b, const Quantized &x, const Tensor &low,
                     const Tensor &high) {
  constexpr double kFraction = 16, kOne = 1 << 16;
  Type i64 = b.builder.getI64Type(), f32 = low.dtype();
  auto wide = Levels::toDouble;
  auto unlessEmpty = [&](auto number) {
    return b.map({}, i64, [&](Index) {
      Scalar width = wide(high() - low());
      return select(width == 0, 0, convert(number(width), i64));
    });
  };
  Tensor scale = unlessEmpty([&](const Scalar &width) {
    return 255 * kOne * wide(x.high() - x.low()) / width;
  });
  Tensor middle = unlessEmpty([&](const Scalar &width) {
    return (x.low() + x.high()) / 2 * convert(255 / width, f32) * kOne;
  });
  Tensor origin = unlessEmpty(
      [&](const Scalar &width) { return kOne * (wide(low()) * 255) / width; });
  Tensor bytes =
      b.map(x.values.shape(), b.builder.getIntegerType(8, /*isSigned=*/false),
            [&](Index i) {
              Scalar level = ((convert(x.values(i), i64) * scale()) >> 32) +
                             middle() - origin();
              return clamp((level + kOne / 2) >> kFraction, 0, 255);
            });
  return {bytes, low, high};
}

auto lowerRequantize(TensorBuilder &b, tf::RequantizeOp op) {
  Tensor high = getEnd(b, op.getRequestedOutputMax());
  Tensor low = b.elementwise(
      [&](Scalar min, Scalar max) {
        return b.check(
            (min <= 0) & (max >= min), min,
            Message("the requested range must rise from zero or below"));
      },
      getEnd(b, op.getRequestedOutputMin()), high);
  return requantize(b, get(b, op), low, high).results();
}

/// Applies the op `name` to the distances of both inputs from their zeros.
auto multiply(TensorBuilder &b, Operation *op, StringRef name,
              ArrayRef<NamedAttribute> attributes) {
  Type i32 = b.builder.getI32Type();
  Quantized x = get(b, op, 0, 2), y = get(b, op, 1, 4);
  auto centred = [&](const Quantized &of) {
    return b.cast(of.values, i32) -
           b.map({}, i32, [&](Index) { return of.levelOf(0); });
  };
  auto end = [&](double level) {
    return b.map({}, x.low.dtype(), [&](Index) {
      return (x.high() - x.low()) / x.levels().steps *
             ((y.high() - y.low()) / y.levels().steps) * level;
    });
  };
  return std::array{
      b.lowerAs(name, {centred(x), centred(y)}, i32, attributes)[0],
      end(INT32_MIN), end(INT32_MAX)};
}

auto lowerBiasAdd(TensorBuilder &b, tf::QuantizedBiasAddOp op) {
  // The sum's range leaves this much room above the inputs'.
  constexpr double kRoom = 1 << 17;
  Quantized x = get(b, op, 0, 2), bias = get(b, op, 1, 4);
  Tensor high = b.map({}, x.low.dtype(), [&](Index) {
    return maximum(maximum(x.high(), -x.low()),
                   maximum(bias.high(), -bias.low())) *
           kRoom;
  });
  Tensor low = b.elementwise([](Scalar end) { return -end; }, high);
  Levels sums(dtypeOf(op.getOutput()));
  auto widen = [&](const Quantized &of) {
    Tensor numbers =
        b.lowerAs("Dequantize", of.results(), low.dtype(),
                  {{"mode", b.builder.getStringAttr("MIN_FIRST")}})[0];
    return b.map(numbers.shape(), sums.dtype, [&](Index i) {
      return sums.nearest(sums.levelOf(numbers(i), low(), high()));
    });
  };
  Tensor zero = b.map({}, sums.dtype, [&](Index) {
    return sums.nearest(
        sums.levelOf(b.number(0, b.builder.getF64Type()), low(), high()));
  });
  return std::array{
      b.lowerAs("BiasAdd", {widen(x), widen(bias) + zero}, sums.dtype)[0], low,
      high};
}

auto lowerRelu(TensorBuilder &b, Operation *op) {
  Quantized x = get(b, op);
  if (x.values.dtype() != dtypeOf(op->getResult(0)))
    b.fail("out_type must be the input's dtype");
  x.values = b.map(x.values.shape(), x.values.dtype(), [&](Index i) {
    Scalar y = maximum(x.values(i), x.levels().nearest(x.levelOf(0)));
    return isa<tf::QuantizedRelu6Op>(op)
               ? minimum(y, x.levels().nearest(x.levelOf(6)))
               : y;
  });
  return x.results();
}

template <typename Op> auto lowerPool(TensorBuilder &b, Op op) {
  Quantized x = get(b, op);
  Type i32 = b.builder.getI32Type();
  Tensor pooled =
      b.lowerAs(isa<tf::QuantizedAvgPoolOp>(*op) ? "AvgPool" : "MaxPool",
                b.cast(x.values, i32), i32,
                {{"ksize", op.getKsizeAttr()},
                 {"strides", op.getStridesAttr()},
                 {"padding", op.getPaddingAttr()}})[0];
  return std::array{b.cast(pooled, x.values.dtype()), x.low, x.high};
}

auto lowerConcat(TensorBuilder &b, tf::QuantizedConcatOp op) {
  std::vector<Quantized> parts;
  for (auto [values, min, max] :
       llvm::zip(op.getValues(), op.getInputMins(), op.getInputMaxes()))
    parts.push_back({b.get(values), getEnd(b, min), getEnd(b, max)});
  Levels levels = parts[0].levels();
  Tensor low = b.full({}, b.builder.getF32Type(), 0), high = parts[0].high;
  for (const Quantized &part : parts) {
    low = b.elementwise(minimum, low, part.low);
    high = b.elementwise(maximum, high, part.high);
  }
  if (levels.first < 0) {
    high = b.elementwise(
        [](Scalar min, Scalar max) { return maximum(abs(min), abs(max)); }, low,
        high);
    low = b.elementwise([](Scalar end) { return -end; }, high);
  }
  SmallVector<Tensor> inputs{b.get(op.getConcatDim())};
  for (const Quantized &part : parts)
    inputs.push_back(b.map(part.values.shape(), levels.dtype, [&](Index i) {
      Scalar number = Levels::toDouble(
          levels.numberOf(part.values(i), part.low(), part.high()));
      return select((part.low() == low()) & (part.high() == high()),
                    part.values(i),
                    levels.nearest(levels.levelOf(number, low(), high())));
    }));
  return std::array{b.lowerAs("Concat", inputs, levels.dtype)[0], low, high};
}

} // namespace

void addQuantizedLowerings(Lowerings &lowerings) {
  lowerings.add<tf::RequantizationRangeOp>([](TensorBuilder &b, Operation *op) {
    Quantized used = withUsedRange(b, get(b, op));
    return std::array{used.low, used.high};
  });
  lowerings.add<tf::RequantizeOp>(lowerRequantize);
  lowerings.add<tf::QuantizeDownAndShrinkRangeOp>(
      [](TensorBuilder &b, Operation *op) {
        Quantized x = get(b, op), used = withUsedRange(b, x);
        return requantize(b, x, used.low, used.high).results();
      });
  lowerings.add<tf::QuantizedMatMulOp>([](TensorBuilder &b, auto op) {
    return multiply(b, op, "MatMul",
                    {{"transpose_a", op.getTransposeAAttr()},
                     {"transpose_b", op.getTransposeBAttr()}});
  });
  lowerings.add<tf::QuantizedConv2DOp>([](TensorBuilder &b, auto op) {
    return multiply(b, op, "Conv2D",
                    {{"strides", op.getStridesAttr()},
                     {"padding", op.getPaddingAttr()},
                     {"dilations", op.getDilationsAttr()}});
  });
  lowerings.add<tf::QuantizedBiasAddOp>(lowerBiasAdd);
  lowerings.add<tf::QuantizedReluOp, tf::QuantizedRelu6Op>(lowerRelu);
  lowerings.add<tf::QuantizedAvgPoolOp, tf::QuantizedMaxPoolOp>(
      [](TensorBuilder &b, auto op) { return lowerPool(b, op); });
  lowerings.add<tf::QuantizedReshapeOp>([](TensorBuilder &b, auto op) {
    Quantized x = get(b, op, 0, 2);
    x.values = b.lowerAs("Reshape", {x.values, b.get(op.getShape())},
                         x.values.dtype())[0];
    return x.results();
  });
  lowerings.add<tf::QuantizedConcatOp>(lowerConcat);
}

} // namespace kiln::lowering
