#include "dialects/tf/MathOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/ComplexFunctions.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Scalar sign(const Scalar &x) {
  if (x.isComplex())
    return select(x == 0, 0, x / convert(complex::modulus(x), x.dtype()));
  Scalar result = select(x > 0, 1, x);
  return x.isFloat() || x.isSigned() ? select(x < 0, -1, result) : result;
}

Scalar floorQuotient(const Scalar &x, const Scalar &y) {
  return x.isFloat() ? (x / y).apply<math::FloorOp>()
                     : divide(x, y, Rounding::Down);
}

template <Rounding Mode> Scalar modulo(const Scalar &x, const Scalar &y) {
  if (!x.isFloat())
    return x - divide(x, y, Mode) * y;
  Scalar rest = x.apply<arith::RemFOp>(y);
  if (Mode == Rounding::TowardsZero)
    return rest;
  return select((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest);
}

using Division = Scalar (*)(const Scalar &, const Scalar &);

/// An integer divisor of zero is an error.
Tensor lowerDivision(TensorBuilder &b, Operation *op, Division division) {
  auto checked = [&](const Scalar &x, const Scalar &y) {
    return division(
        x, y.dtype().isInteger()
               ? b.check(y != 0, y, Message("integer division by zero"))
               : y);
  };
  return b.elementwise(checked, b.get(op->getOperand(0)),
                       b.get(op->getOperand(1)));
}

/// Unlike `FloorDiv`, it rounds a quotient to its half type first.
Tensor lowerTruncateDiv(TensorBuilder &b, tf::TruncateDivOp op) {
  Tensor quotient = lowerDivision(b, op, operator/);
  if (quotient.dtype().isInteger())
    return quotient;
  return b.elementwise([](Scalar x) { return x.apply<math::TruncOp>(); },
                       quotient);
}

template <typename... Ops>
void addDivision(Lowerings &lowerings, Division division) {
  lowerings.add<Ops...>([=](TensorBuilder &b, Operation *op) {
    return lowerDivision(b, op, division);
  });
}

Scalar power(TensorBuilder &b, Scalar x, Scalar y) {
  if (x.isComplex())
    return complex::pow(x, y);
  std::optional<double> known = y.constant();
  if (known == 2 || known == 3)
    return known == 2 ? x * x : x * x * x;
  if (x.isFloat())
    return x.apply<math::PowFOp>(y);
  y = b.check(y >= 0, y,
              Message("integers cannot be raised to negative powers"));
  Scalar result = Scalar(1).like(x);
  for (unsigned bit = 0; bit < x.dtype().getIntOrFloatBitWidth(); ++bit) {
    result = select((y & 1) != 0, result * x, result);
    x = x * x;
    y = y >> 1;
  }
  return result;
}

/// Clears the bits that a conversion to `narrow` would otherwise round away.
Scalar truncate(const Scalar &x, Type narrow) {
  if (auto whole = dyn_cast<ComplexType>(narrow))
    return truncate(x, whole.getElementType());
  if (x.isComplex())
    return makeComplex(truncate(realPart(x), narrow),
                       truncate(imagPart(x), narrow));
  auto from = dyn_cast<FloatType>(x.dtype()), to = dyn_cast<FloatType>(narrow);
  // TensorFlow rounds float64 to bfloat16 all the same.
  if (!from || !to || to.getWidth() >= from.getWidth() ||
      (from.isF64() && to.isBF16()))
    return x;
  double lost = from.getFPMantissaWidth() - to.getFPMantissaWidth();
  Scalar bits = bitcast(x, x.builder().getIntegerType(from.getWidth()));
  return select(isNan(x), x, bitcast(bits >> lost << lost, from));
}

Tensor lowerCast(TensorBuilder &b, tf::CastOp op) {
  Tensor x = b.get(op.getX());
  if (!op.getTruncate() || computeTypeOf(x.dtype()) != x.dtype())
    return b.cast(x, dtypeOf(op));
  return b.map(x.shape(), dtypeOf(op),
               [&](Index index) { return truncate(x(index), dtypeOf(op)); });
}

Tensor lowerAdd(TensorBuilder &b, Operation *op) {
  Tensor x = b.get(op->getOperand(0)), y = b.get(op->getOperand(1));
  if (!isa<tf::StringType>(x.dtype()))
    return x + y;
  Dims shape = b.broadcastShapes(x.shape(), y.shape());
  return b.callHost("AddStrings",
                    {b.broadcast(x, shape), b.broadcast(y, shape)},
                    HostResult{shape, x.dtype()})[0];
}

Tensor lowerApproximateEqual(TensorBuilder &b, tf::ApproximateEqualOp op) {
  Tensor x = b.get(op.getX()), y = b.get(op.getY());
  Dims shape = b.requireSameShape(x.shape(), y.shape(), "shapes ", x.shape(),
                                  " and ", y.shape(), " differ");
  return b.map(shape, dtypeOf(op), [&](Index index) {
    return abs(x(index) - y(index)) < op.getTolerance().convertToDouble();
  });
}

Tensor lowerEquality(TensorBuilder &b, const Tensor &x, const Tensor &y,
                     bool equal, bool mustBroadcast) {
  if (!mustBroadcast)
    for (auto [m, n] :
         llvm::zip(llvm::reverse(x.shape()), llvm::reverse(y.shape())))
      if (b.constant(isNonZero(m - 1) * isNonZero(n - 1) * isNonZero(m - n),
                     "whether the shapes broadcast"))
        return b.full({}, b.builder.getI1Type(), !equal);
  return b.elementwise(
      [&](const Scalar &p, const Scalar &q) { return equal ? p == q : p != q; },
      x, y);
}

Tensor lowerAddN(TensorBuilder &b, Operation *op) {
  SmallVector<Tensor> inputs = b.get(op->getOperands());
  Tensor sum = inputs.front();
  for (const Tensor &input : llvm::drop_begin(inputs)) {
    Dims shape =
        b.requireSameShape(sum.shape(), input.shape(), "shapes ", sum.shape(),
                           " and ", input.shape(), " differ");
    sum = b.reshape(sum, shape) + b.reshape(input, shape);
  }
  return sum;
}

Tensor lowerSelect(TensorBuilder &b, tf::SelectOp op) {
  Tensor condition = b.get(op.getCondition());
  Tensor yes = b.get(op.getT()), no = b.get(op.getE());
  Dims shape = b.requireSameShape(yes.shape(), no.shape(), "shapes ",
                                  yes.shape(), " and ", no.shape(), " differ");
  size_t leading = condition.rank() <= 1 ? condition.rank() : shape.size();
  b.requireSameShape(condition.shape(),
                     Dims(ArrayRef(shape).take_front(leading)),
                     "a condition of shape ", condition.shape(),
                     " cannot choose from shape ", shape);
  return b.map(shape, yes.dtype(), [&](Index index) {
    return select(condition(index.take_front(leading)), yes(index), no(index));
  });
}

Tensor lowerClipByValue(TensorBuilder &b, tf::ClipByValueOp op) {
  Tensor x = b.get(op.getT());
  Tensor low = b.get(op.getClipValueMin()), high = b.get(op.getClipValueMax());
  for (const Tensor &bound : {low, high})
    if (bound.rank())
      b.requireSameShape(bound.shape(), x.shape(), "a bound of shape ",
                         bound.shape(), " does not fit shape ", x.shape());
  return b.elementwise([](Scalar t, Scalar lo,
                          Scalar hi) { return maximum(minimum(t, hi), lo); },
                       x, low, high);
}

template <typename Op, typename MathOp> void addFunction(Lowerings &lowerings) {
  lowerings.addElementwise<Op>([](Scalar x) { return x.apply<MathOp>(); });
}

template <typename Op, typename MathOp>
void addFunction(Lowerings &lowerings, Scalar (*ofComplex)(const Scalar &)) {
  lowerings.addElementwise<Op>([=](Scalar x) {
    return x.isComplex() ? ofComplex(x) : x.apply<MathOp>();
  });
}

void addUnary(Lowerings &l) {
  addFunction<tf::SqrtOp, math::SqrtOp>(l, complex::sqrt);
  addFunction<tf::ExpOp, math::ExpOp>(l, complex::exp);
  addFunction<tf::Expm1Op, math::ExpM1Op>(l, complex::expm1);
  addFunction<tf::LogOp, math::LogOp>(l, complex::log);
  addFunction<tf::Log1pOp, math::Log1pOp>(l, complex::log1p);
  addFunction<tf::ErfOp, math::ErfOp>(l);
  addFunction<tf::ErfcOp, math::ErfcOp>(l);
  addFunction<tf::SinOp, math::SinOp>(l, complex::sin);
  addFunction<tf::CosOp, math::CosOp>(l, complex::cos);
  addFunction<tf::TanOp, math::TanOp>(l, complex::tan);
  addFunction<tf::AsinOp, math::AsinOp>(l, complex::asin);
  addFunction<tf::AcosOp, math::AcosOp>(l, complex::acos);
  addFunction<tf::AtanOp, math::AtanOp>(l, complex::atan);
  addFunction<tf::SinhOp, math::SinhOp>(l, complex::sinh);
  addFunction<tf::CoshOp, math::CoshOp>(l, complex::cosh);
  addFunction<tf::TanhOp, math::TanhOp>(l, complex::tanh);
  addFunction<tf::AsinhOp, math::AsinhOp>(l, complex::asinh);
  addFunction<tf::AcoshOp, math::AcoshOp>(l, complex::acosh);
  addFunction<tf::AtanhOp, math::AtanhOp>(l, complex::atanh);
  addFunction<tf::FloorOp, math::FloorOp>(l);
  addFunction<tf::CeilOp, math::CeilOp>(l);
  l.addElementwise<tf::RintOp, tf::RoundOp>(
      [](Scalar x) { return x.isFloat() ? x.apply<math::RoundEvenOp>() : x; });
  l.addElementwise<tf::AbsOp>(lowering::abs);
  l.addElementwise<tf::SignOp>(sign);
  l.addElementwise<tf::RsqrtOp>(
      [](Scalar x) { return x.isComplex() ? 1 / complex::sqrt(x) : rsqrt(x); });
  l.addElementwise<tf::NegOp>([](Scalar x) { return -x; });
  l.addElementwise<tf::SquareOp>([](Scalar x) { return x * x; });
  l.addElementwise<tf::ReciprocalOp, tf::InvOp>([](Scalar x) { return 1 / x; });
  l.addElementwise<tf::SigmoidOp>([](Scalar x) {
    return 1 / (1 + (x.isComplex() ? complex::exp(-x) : exp(-x)));
  });
  l.addElementwise<tf::IsNanOp>(isNan);
  l.addElementwise<tf::IsInfOp>([](Scalar x) { return abs(x) == kInfinity; });
  l.addElementwise<tf::IsFiniteOp>([](Scalar x) { return abs(x) < kInfinity; });
  l.addElementwise<tf::LogicalNotOp, tf::InvertOp>([](Scalar x) { return ~x; });
  l.add<tf::CastOp>(lowerCast);
}

void addBinary(Lowerings &l) {
  l.add<tf::AddOp, tf::AddV2Op>(lowerAdd);
  l.addElementwise<tf::SubOp>(std::minus<>());
  l.addElementwise<tf::MulOp>(std::multiplies<>());
  l.addElementwise<tf::LessOp>([](Scalar x, Scalar y) { return x < y; });
  l.addElementwise<tf::LessEqualOp>([](Scalar x, Scalar y) { return x <= y; });
  l.addElementwise<tf::GreaterOp>([](Scalar x, Scalar y) { return x > y; });
  l.addElementwise<tf::GreaterEqualOp>(
      [](Scalar x, Scalar y) { return x >= y; });
  l.addElementwise<tf::LogicalAndOp, tf::BitwiseAndOp>(std::bit_and<>());
  l.addElementwise<tf::LogicalOrOp, tf::BitwiseOrOp>(std::bit_or<>());
  l.addElementwise<tf::BitwiseXorOp>(std::bit_xor<>());
  l.addElementwise<tf::MaximumOp>(maximum);
  l.addElementwise<tf::MinimumOp>(minimum);
  l.addElementwise<tf::SquaredDifferenceOp>([](Scalar x, Scalar y) {
    Scalar difference = x - y;
    return conjugate(difference) * difference;
  });
  l.addElementwise<tf::MulNoNanOp>(
      [](Scalar x, Scalar y) { return select(y == 0, 0, x * y); });
  l.addElementwise<tf::DivNoNanOp>(
      [](Scalar x, Scalar y) { return select(y == 0, 0, x / y); });
  l.addElementwise<tf::Atan2Op>(
      [](Scalar y, Scalar x) { return y.apply<math::Atan2Op>(x); });
  addDivision<tf::DivOp, tf::RealDivOp>(l, operator/);
  addDivision<tf::FloorDivOp>(l, floorQuotient);
  addDivision<tf::FloorModOp>(l, modulo<Rounding::Down>);
  addDivision<tf::ModOp, tf::TruncateModOp>(l, modulo<Rounding::TowardsZero>);
  l.add<tf::TruncateDivOp>(lowerTruncateDiv);
  l.add<tf::PowOp>([](TensorBuilder &b, tf::PowOp op) {
    return b.elementwise([&](Scalar x, Scalar y) { return power(b, x, y); },
                         b.get(op.getX()), b.get(op.getY()));
  });
  l.add<tf::EqualOp, tf::NotEqualOp>([](TensorBuilder &b, auto op) {
    return lowerEquality(b, b.get(op.getX()), b.get(op.getY()),
                         isa<tf::EqualOp>(*op), op.getIncompatibleShapeError());
  });
}

} // namespace

void addMathLowerings(Lowerings &lowerings) {
  addUnary(lowerings);
  addBinary(lowerings);
  lowerings.add<tf::AddNOp, tf::AccumulateNV2Op>(lowerAddN);
  lowerings.add<tf::ApproximateEqualOp>(lowerApproximateEqual);
  lowerings.add<tf::SelectOp>(lowerSelect);
  lowerings.add<tf::ClipByValueOp>(lowerClipByValue);
  lowerings.add<tf::SelectV2Op>([](TensorBuilder &b, tf::SelectV2Op op) {
    return b.elementwise(select, b.get(op.getCondition()), b.get(op.getT()),
                         b.get(op.getE()));
  });
}

} // namespace kiln::lowering
