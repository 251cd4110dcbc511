// The square root, the tangent and the inverse functions follow Kahan, "Branch
// cuts for complex elementary functions".

#include "lib/Compiler/Lowering/Shared/ComplexFunctions.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::lowering::complex {
namespace {

std::pair<Scalar, Scalar> partsOf(const Scalar &z) {
  return {realPart(z), imagPart(z)};
}

/// Unlike complex arithmetic, these three keep the signs of zeros.
Scalar timesI(const Scalar &z) {
  return makeComplex(-imagPart(z), realPart(z));
}

Scalar overI(const Scalar &z) { return makeComplex(imagPart(z), -realPart(z)); }

Scalar plus(const Scalar &z, double real) {
  return makeComplex(realPart(z) + real, imagPart(z));
}

Scalar angle(const Scalar &y, const Scalar &x) {
  return y.apply<math::Atan2Op>(x);
}

} // namespace

Scalar modulus(const Scalar &z) {
  Scalar a = abs(realPart(z)), b = abs(imagPart(z));
  Scalar large = maximum(a, b);
  Scalar ratio = select(large == 0, 0, minimum(a, b) / large);
  return select((a == HUGE_VAL) | (b == HUGE_VAL), HUGE_VAL,
                large * (1 + ratio * ratio).apply<math::SqrtOp>());
}

Scalar argument(const Scalar &z) { return angle(imagPart(z), realPart(z)); }

Scalar sqrt(const Scalar &z) {
  auto [a, b] = partsOf(z);
  Scalar large = (0.5 * abs(a) + 0.5 * modulus(z)).apply<math::SqrtOp>();
  Scalar small = select(large == 0, 0, 0.5 * abs(b) / large);
  return makeComplex(select(a < 0, small, large),
                     select(a < 0, large, small).apply<math::CopySignOp>(b));
}

Scalar exp(const Scalar &z) {
  auto [a, b] = partsOf(z);
  Scalar scale = lowering::exp(a);
  return makeComplex(scale * b.apply<math::CosOp>(),
                     select(b == 0, b, scale * b.apply<math::SinOp>()));
}

Scalar expm1(const Scalar &z) {
  auto [a, b] = partsOf(z);
  Scalar half = (0.5 * b).apply<math::SinOp>();
  return makeComplex(a.apply<math::ExpM1Op>() * b.apply<math::CosOp>() -
                         2 * half * half,
                     imagPart(complex::exp(z)));
}

Scalar log(const Scalar &z) {
  return makeComplex(lowering::log(modulus(z)), argument(z));
}

Scalar log1p(const Scalar &z) {
  auto [a, b] = partsOf(z);
  auto [far, turn] = partsOf(complex::log(plus(z, 1)));
  Scalar near = 0.5 * (a * (2 + a) + b * b).apply<math::Log1pOp>();
  return makeComplex(select(abs(a) + abs(b) < 0.5, near, far), turn);
}

Scalar pow(const Scalar &base, const Scalar &exponent) {
  return select((base == 0) & (realPart(exponent) > 0), 0,
                complex::exp(exponent * complex::log(base)));
}

Scalar sin(const Scalar &z) { return overI(sinh(timesI(z))); }

Scalar cos(const Scalar &z) { return cosh(timesI(z)); }

Scalar tan(const Scalar &z) { return overI(tanh(timesI(z))); }

Scalar sinh(const Scalar &z) {
  auto [a, b] = partsOf(z);
  return makeComplex(a.apply<math::SinhOp>() * b.apply<math::CosOp>(),
                     a.apply<math::CoshOp>() * b.apply<math::SinOp>());
}

Scalar cosh(const Scalar &z) {
  auto [a, b] = partsOf(z);
  return makeComplex(a.apply<math::CoshOp>() * b.apply<math::CosOp>(),
                     a.apply<math::SinhOp>() * b.apply<math::SinOp>());
}

Scalar tanh(const Scalar &z) {
  // Clamp the real part so that the squares below cannot overflow. Beyond this
  // limit the result rounds to 1 or -1 anyway.
  constexpr double kLimit = 20;
  auto [a, b] = partsOf(z);
  Scalar s = maximum(minimum(a, kLimit), -kLimit).apply<math::SinhOp>();
  Scalar t = b.apply<math::TanOp>();
  Scalar beta = 1 + t * t, divisor = 1 + beta * s * s;
  return makeComplex(beta * s * (1 + s * s).apply<math::SqrtOp>() / divisor,
                     t / divisor);
}

Scalar asin(const Scalar &z) {
  Scalar below = sqrt(plus(-z, 1)), above = sqrt(plus(z, 1));
  return makeComplex(angle(realPart(z), realPart(below * above)),
                     imagPart(conjugate(below) * above).apply<math::AsinhOp>());
}

Scalar acos(const Scalar &z) {
  Scalar below = sqrt(plus(-z, 1)), above = sqrt(plus(z, 1));
  return makeComplex(2 * angle(realPart(below), realPart(above)),
                     imagPart(conjugate(above) * below).apply<math::AsinhOp>());
}

Scalar atan(const Scalar &z) { return overI(atanh(timesI(z))); }

Scalar asinh(const Scalar &z) { return timesI(asin(overI(z))); }

Scalar acosh(const Scalar &z) {
  Scalar below = sqrt(plus(z, -1)), above = sqrt(plus(z, 1));
  return makeComplex(realPart(conjugate(below) * above).apply<math::AsinhOp>(),
                     2 * angle(imagPart(below), realPart(above)));
}

Scalar atanh(const Scalar &z) {
  auto [a, b] = partsOf(log1p(z) - log1p(-z));
  return makeComplex(0.5 * a, 0.5 * b);
}

} // namespace kiln::lowering::complex
