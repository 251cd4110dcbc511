#include "lib/Compiler/Lowering/Scalar.h"

#include "dialects/tf/TF.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// Applies whichever op suits the dtype of the operands.
template <typename FloatOp, typename SignedOp, typename UnsignedOp = SignedOp>
Scalar binary(const Scalar &a, const Scalar &b) {
  Scalar x = a.like(b);
  return x.isFloat()    ? x.apply<FloatOp>(b)
         : x.isSigned() ? x.apply<SignedOp>(b)
                        : x.apply<UnsignedOp>(b);
}

using FloatTest = arith::CmpFPredicate;
using IntTest = arith::CmpIPredicate;

Scalar test(const Scalar &a, const Scalar &b, FloatTest forFloats,
            IntTest forSigned, IntTest forUnsigned) {
  Scalar x = a.like(b);
  Value y = b.like(a).value();
  // Equal strings have equal handles.
  if (!isa<tf::StringType>(x.dtype()) || forSigned != forUnsigned)
    requireReal(x.dtype());
  ImplicitLocOpBuilder &builder = x.builder();
  return {builder,
          x.isFloat()
              ? builder.createOrFold<arith::CmpFOp>(forFloats, x.value(), y)
              : builder.createOrFold<arith::CmpIOp>(
                    x.isSigned() ? forSigned : forUnsigned, x.value(), y),
          builder.getI1Type()};
}

template <typename Op> Scalar convertWith(const Scalar &x, Type dtype) {
  return {x.builder(),
          x.builder().createOrFold<Op>(prim::scalarTypeOf(dtype), x.value()),
          dtype};
}

Scalar floatToFloat(const Scalar &x, Type dtype) {
  if (auto widened = x.value().getDefiningOp<arith::ExtFOp>();
      widened && widened.getIn().getType() == dtype)
    return {x.builder(), widened.getIn(), dtype};
  // TensorFlow reaches the half types by way of float32.
  Type single = x.builder().getF32Type();
  if (x.dtype() != single && dtype != single)
    return convert(convert(x, single), dtype);
  return dtype.getIntOrFloatBitWidth() > x.dtype().getIntOrFloatBitWidth()
             ? convertWith<arith::ExtFOp>(x, dtype)
             : convertWith<arith::TruncFOp>(x, dtype);
}

/// LLVM leaves the conversion of a value out of range undefined. Here it gives
/// the least int32 or int64, as on x86, and a narrower type takes the low bits.
Scalar floatToInteger(const Scalar &x, Type dtype) {
  unsigned width = dtype.getIntOrFloatBitWidth();
  bool isUnsigned = dtype.isUnsignedInteger();
  int bits = width == 64 || (isUnsigned && width == 32) ? 64 : 32;
  Type wide = x.builder().getIntegerType(bits);
  double limit = std::ldexp(1.0, bits - 1);
  auto toWide = [&](const Scalar &value) {
    return convertWith<arith::FPToSIOp>(
        select(abs(value) < limit, value, -limit), wide);
  };
  Scalar result = toWide(x);
  if (isUnsigned && width == 64)
    result = select(x >= limit, toWide(x - limit) ^ -limit, result);
  return convert(result, dtype);
}

Type partTypeOf(Type complex) {
  return cast<ComplexType>(complex).getElementType();
}

Type unsignedTypeOf(Type dtype) {
  return IntegerType::get(dtype.getContext(),
                          prim::scalarTypeOf(dtype).getIntOrFloatBitWidth(),
                          IntegerType::Unsigned);
}

/// The real part of a complex number, which is its low bits, or if `high` the
/// imaginary part.
Scalar partOf(const Scalar &x, bool high) {
  Type part = partTypeOf(x.dtype());
  Scalar bits = bitcast(x, unsignedTypeOf(x.dtype()));
  if (high)
    bits = bits >> part.getIntOrFloatBitWidth();
  return bitcast(convert(bits, unsignedTypeOf(part)), part);
}

bool eitherIsComplex(const Scalar &a, const Scalar &b) {
  return (a.value() ? a : b).isComplex();
}

/// The operands of complex arithmetic, as a + bi and c + di.
struct Parts {
  Parts(const Scalar &x, const Scalar &y)
      : a(realPart(x.like(y))), b(imagPart(x.like(y))), c(realPart(y.like(x))),
        d(imagPart(y.like(x))) {}

  Scalar a, b, c, d;
};

/// The divisor is scaled first, so that its square cannot overflow.
Scalar divideComplex(const Scalar &x, const Scalar &y) {
  auto [a, b, c, d] = Parts(x, y);
  Scalar scale = maximum(abs(c), abs(d));
  Scalar isZero = scale == 0;
  c = select(isZero, 1, c / scale);
  d = select(isZero, 0, d / scale);
  Scalar norm = c * c + d * d;
  return makeComplex((a * c + b * d) / norm / scale,
                     (b * c - a * d) / norm / scale);
}

Scalar convertComplex(const Scalar &x, Type dtype) {
  if (!isa<ComplexType>(dtype))
    return convert(realPart(x), dtype);
  Type part = partTypeOf(dtype);
  return makeComplex(convert(realPart(x), part), convert(imagPart(x), part));
}

} // namespace

Type computeTypeOf(Type dtype) {
  return dtype.isF16() || dtype.isBF16() ? Float32Type::get(dtype.getContext())
                                         : dtype;
}

void requireReal(Type dtype) {
  if (!dtype.isIntOrFloat())
    throw UnsupportedDType{dtype};
}

TypedAttr numberAttr(Type dtype, double number) {
  Type type = prim::scalarTypeOf(dtype);
  if (auto complex = dyn_cast<ComplexType>(dtype))
    return IntegerAttr::get(type,
                            FloatAttr::get(complex.getElementType(), number)
                                .getValue()
                                .bitcastToAPInt()
                                .zext(type.getIntOrFloatBitWidth()));
  if (number != 0)
    requireReal(dtype);
  if (isa<FloatType>(type))
    return FloatAttr::get(type, number);
  return IntegerAttr::get(type, APInt(64, static_cast<int64_t>(number), true)
                                    .sextOrTrunc(type.getIntOrFloatBitWidth()));
}

Scalar Scalar::like(const Scalar &other) const {
  if (ssaValue)
    return *this;
  return {other.builder(),
          arith::ConstantOp::create(other.builder(),
                                    numberAttr(other.type, number)),
          other.type};
}

std::optional<double> Scalar::constant() const {
  if (!type.isIntOrFloat())
    return std::nullopt;
  if (FloatAttr real; matchPattern(ssaValue, m_Constant(&real)))
    return real.getValueAsDouble();
  if (APInt integer; matchPattern(ssaValue, m_ConstantInt(&integer)))
    return integer.roundToDouble(isSigned());
  return std::nullopt;
}

Scalar operator+(const Scalar &a, const Scalar &b) {
  if (eitherIsComplex(a, b)) {
    auto [p, q, r, s] = Parts(a, b);
    return makeComplex(p + r, q + s);
  }
  return binary<arith::AddFOp, arith::AddIOp>(a, b);
}

Scalar operator-(const Scalar &a, const Scalar &b) {
  if (eitherIsComplex(a, b)) {
    auto [p, q, r, s] = Parts(a, b);
    return makeComplex(p - r, q - s);
  }
  return binary<arith::SubFOp, arith::SubIOp>(a, b);
}

Scalar operator*(const Scalar &a, const Scalar &b) {
  if (eitherIsComplex(a, b)) {
    auto [p, q, r, s] = Parts(a, b);
    return makeComplex(p * r - q * s, p * s + q * r);
  }
  return binary<arith::MulFOp, arith::MulIOp>(a, b);
}

Scalar operator/(const Scalar &a, const Scalar &b) {
  if (eitherIsComplex(a, b))
    return divideComplex(a, b);
  Scalar x = a.like(b);
  return x.isFloat() ? x.apply<arith::DivFOp>(b)
                     : divide(x, b, Rounding::TowardsZero);
}

Scalar operator-(const Scalar &a) {
  if (a.isComplex())
    return makeComplex(-realPart(a), -imagPart(a));
  return a.isFloat() ? a.apply<arith::NegFOp>() : 0 - a;
}

Scalar divide(const Scalar &a, const Scalar &b, Rounding rounding) {
  Scalar y = b.like(a);
  y = select(y == 0, 1, y);
  if (!a.isSigned())
    return a.apply<arith::DivUIOp>(y);
  Scalar negates = y == -1;
  y = select(negates, 1, y);
  return select(negates, -a,
                rounding == Rounding::Down ? a.apply<arith::FloorDivSIOp>(y)
                                           : a.apply<arith::DivSIOp>(y));
}

Scalar operator==(const Scalar &a, const Scalar &b) {
  if (eitherIsComplex(a, b)) {
    auto [p, q, r, s] = Parts(a, b);
    return (p == r) & (q == s);
  }
  return test(a, b, FloatTest::OEQ, IntTest::eq, IntTest::eq);
}

Scalar operator!=(const Scalar &a, const Scalar &b) {
  if (eitherIsComplex(a, b))
    return ~(a == b);
  return test(a, b, FloatTest::UNE, IntTest::ne, IntTest::ne);
}

Scalar operator<(const Scalar &a, const Scalar &b) {
  return test(a, b, FloatTest::OLT, IntTest::slt, IntTest::ult);
}

Scalar operator<=(const Scalar &a, const Scalar &b) {
  return test(a, b, FloatTest::OLE, IntTest::sle, IntTest::ule);
}

Scalar operator>(const Scalar &a, const Scalar &b) { return b < a; }

Scalar operator>=(const Scalar &a, const Scalar &b) { return b <= a; }

Scalar operator&(const Scalar &a, const Scalar &b) {
  return a.apply<arith::AndIOp>(b);
}

Scalar operator|(const Scalar &a, const Scalar &b) {
  return a.apply<arith::OrIOp>(b);
}

Scalar operator^(const Scalar &a, const Scalar &b) {
  return a.apply<arith::XOrIOp>(b);
}

Scalar operator~(const Scalar &a) { return a ^ -1; }

Scalar operator<<(const Scalar &a, const Scalar &count) {
  return a.like(count).apply<arith::ShLIOp>(count);
}

Scalar operator>>(const Scalar &a, const Scalar &count) {
  Scalar x = a.like(count);
  return x.isSigned() ? x.apply<arith::ShRSIOp>(count)
                      : x.apply<arith::ShRUIOp>(count);
}

Scalar select(const Scalar &condition, const Scalar &yes, const Scalar &no) {
  Scalar chosen = yes.like(no);
  return {condition.builder(),
          condition.builder().createOrFold<arith::SelectOp>(
              condition.value(), chosen.value(), no.like(yes).value()),
          chosen.dtype()};
}

Scalar minimum(const Scalar &a, const Scalar &b) {
  return binary<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>(a, b);
}

Scalar maximum(const Scalar &a, const Scalar &b) {
  return binary<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>(a, b);
}

Scalar isNan(const Scalar &x) {
  return test(x, x, FloatTest::UNO, IntTest::ne, IntTest::ne);
}

Scalar abs(const Scalar &x) {
  return x.isFloat() ? x.apply<math::AbsFOp>() : select(x < 0, -x, x);
}

Scalar exp(const Scalar &x) { return x.apply<math::ExpOp>(); }

Scalar log(const Scalar &x) { return x.apply<math::LogOp>(); }

Scalar rsqrt(const Scalar &x) { return 1 / x.apply<math::SqrtOp>(); }

Scalar makeComplex(const Scalar &re, const Scalar &im) {
  Type part = re.like(im).dtype();
  if (!part.isF32() && !part.isF64())
    throw UnsupportedDType{part};
  Type dtype = ComplexType::get(part);
  auto widen = [&](const Scalar &x) {
    return convert(bitcast(x, unsignedTypeOf(part)), unsignedTypeOf(dtype));
  };
  Scalar low = widen(re.like(im)), high = widen(im.like(re));
  return bitcast(low | high << part.getIntOrFloatBitWidth(), dtype);
}

Scalar realPart(const Scalar &x) {
  return x.isComplex() ? partOf(x, /*high=*/false) : x;
}

Scalar imagPart(const Scalar &x) {
  return x.isComplex() ? partOf(x, /*high=*/true) : Scalar(0).like(x);
}

Scalar conjugate(const Scalar &x) {
  return x.isComplex() ? makeComplex(realPart(x), -imagPart(x)) : x;
}

Scalar bitcast(const Scalar &x, Type dtype) {
  if (x.value().getType() == prim::scalarTypeOf(dtype))
    return {x.builder(), x.value(), dtype};
  return convertWith<arith::BitcastOp>(x, dtype);
}

Scalar convert(const Scalar &x, Type dtype) {
  if (x.dtype() == dtype)
    return x;
  if (x.isComplex() || isa<ComplexType>(dtype))
    return convertComplex(x, dtype);
  requireReal(x.dtype());
  requireReal(dtype);
  if (dtype.isInteger(1))
    return x != 0;
  if (x.isFloat())
    return isa<FloatType>(dtype) ? floatToFloat(x, dtype)
                                 : floatToInteger(x, dtype);
  if (isa<FloatType>(dtype)) {
    Type real = computeTypeOf(dtype);
    return convert(x.isSigned() ? convertWith<arith::SIToFPOp>(x, real)
                                : convertWith<arith::UIToFPOp>(x, real),
                   dtype);
  }
  unsigned from = x.dtype().getIntOrFloatBitWidth();
  unsigned to = dtype.getIntOrFloatBitWidth();
  if (from == to)
    return {x.builder(), x.value(), dtype};
  return from > to      ? convertWith<arith::TruncIOp>(x, dtype)
         : x.isSigned() ? convertWith<arith::ExtSIOp>(x, dtype)
                        : convertWith<arith::ExtUIOp>(x, dtype);
}

} // namespace kiln::lowering
