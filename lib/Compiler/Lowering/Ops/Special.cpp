// Every function is computed in float64, so one formula serves all dtypes.
// Those that must iterate until they converge are host calls.

#include "dialects/tf/SpecialOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/ComplexFunctions.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;

namespace kiln::lowering {
namespace {

using std::numbers::pi;
using std::numbers::sqrt2;

/// The constant term comes first.
Scalar polynomial(const Scalar &x, ArrayRef<double> coefficients) {
  Scalar sum = coefficients.back();
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = sum * x + coefficient;
  return sum;
}

/// The recurrence moves an argument up by this much, to where Stirling's series
/// is exact to the last bit.
constexpr int kShift = 10;

/// The terms of Stirling's series: the Bernoulli number B(2k) over `divisor`.
SmallVector<double> bernoulliOver(double (*divisor)(double twiceK)) {
  SmallVector<double> terms{1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                            5.0 / 66, -691.0 / 2730, 7.0 / 6};
  for (auto [i, term] : llvm::enumerate(terms))
    term /= divisor(2.0 * static_cast<double>(i + 1));
  return terms;
}

/// The offset from the nearest integer, which keeps reflections accurate.
Scalar fractionOf(const Scalar &x) { return x - x.apply<math::RoundEvenOp>(); }

Scalar logGamma(const Scalar &x) {
  Scalar z = select(x < 0, 1 - x, x), skipped = z;
  for (int k = 1; k < kShift; ++k)
    skipped = skipped * (z + k);
  Scalar w = select(z < kShift, z + kShift, z);
  Scalar series = polynomial(
      1 / (w * w), bernoulliOver([](double n) { return n * (n - 1); }));
  Scalar result = (w - 0.5) * (log(w) - 1) + (std::log(2 * pi) - 1) / 2 +
                  series / w - log(select(z < kShift, skipped, 1));
  Scalar sine = abs((pi * fractionOf(x)).apply<math::SinOp>());
  result = select(x < 0, std::log(pi) - log(sine) - result, result);
  return select(abs(x) == HUGE_VAL, HUGE_VAL,
                select((x == 1) | (x == 2), 0, result));
}

Scalar digamma(const Scalar &x) {
  Scalar z = select(x < 0, 1 - x, x), w = z + kShift, step = 1 / (w * w);
  Scalar result =
      log(w) - 0.5 / w -
      step * polynomial(step, bernoulliOver([](double n) { return n; }));
  for (int k = kShift; k-- > 0;)
    result = result - 1 / (z + k);
  Scalar fraction = fractionOf(x);
  Scalar reflected = result - pi / (pi * fraction).apply<math::TanOp>();
  return select(x > 0, result, select(fraction == 0, NAN, reflected));
}

/// The x beyond which a normal distribution has a mass of `tail`, which is at
/// most a half. Halley's method refines Abramowitz and Stegun's 26.2.23.
Scalar upperQuantile(const Scalar &tail) {
  Scalar t = (-2 * log(tail)).apply<math::SqrtOp>();
  Scalar x = t - polynomial(t, {2.515517, 0.802853, 0.010328}) /
                     polynomial(t, {1, 1.432788, 0.189269, 0.001308});
  for (int i = 0; i < 2; ++i) {
    Scalar excess = 0.5 * (x / sqrt2).apply<math::ErfcOp>() / tail - 1;
    Scalar step = excess * std::sqrt(2 * pi) * exp(0.5 * (x - t) * (x + t));
    x = x + step / (1 - 0.5 * x * step);
  }
  return select(tail == 0, HUGE_VAL, select(tail == 0.5, 0, x));
}

Scalar normalQuantile(const Scalar &p) {
  Scalar x = upperQuantile(minimum(p, 1 - p));
  return select(p < 0.5, -x, x);
}

Scalar inverseErf(const Scalar &y) {
  // Near zero, 1 - |y| would lose the digits of y.
  Scalar series = std::sqrt(pi) / 2 * y *
                  polynomial(y * y, {1, pi / 12, 7 * pi * pi / 480});
  Scalar x = upperQuantile(0.5 * (1 - abs(y))) / sqrt2;
  return select(abs(y) < 0.005, series, x.apply<math::CopySignOp>(y));
}

/// The power series near zero, and Hankel's expansion beyond.
template <int Order> Scalar scaledBesselI(const Scalar &x) {
  constexpr double kBorder = 18;
  SmallVector<double> nearTerms{1}, farTerms{1};
  for (int k = 1; k <= 34; ++k)
    nearTerms.push_back(nearTerms.back() / (4.0 * k * (k + Order)));
  for (int k = 1; k <= 24; ++k)
    farTerms.push_back(farTerms.back() *
                       ((2 * k - 1) * (2 * k - 1) - 4 * Order) / (8.0 * k));
  Scalar size = abs(x);
  Scalar near = polynomial(x * x, nearTerms) * exp(-size);
  Scalar far = polynomial(1 / size, farTerms) / std::sqrt(2 * pi) * rsqrt(size);
  if (Order == 0)
    return select(size < kBorder, near, far);
  return select(size < kBorder, 0.5 * x * near, far.apply<math::CopySignOp>(x));
}

template <int Order> Scalar besselI(const Scalar &x) {
  return scaledBesselI<Order>(x) * exp(abs(x));
}

template <typename Op>
void addFunction(Lowerings &lowerings, Scalar (*function)(const Scalar &)) {
  lowerings.addElementwise<Op>(
      [=](Scalar x) { return function(convert(x, x.builder().getF64Type())); });
}

/// Calls the host function that is named as the op is, on broadcast operands.
Tensor lowerOnHost(TensorBuilder &b, Operation *op) {
  Type f64 = b.builder.getF64Type();
  SmallVector<Tensor> inputs = b.get(op->getOperands());
  Dims shape;
  for (const Tensor &input : inputs)
    shape = b.broadcastShapes(shape, input.shape());
  for (Tensor &input : inputs)
    input = b.map(shape, f64, [&](Index index) {
      return input(b.broadcastIndex(input.shape(), index, shape));
    });
  Tensor result = b.callHost(op->getName().stripDialect(), inputs,
                             HostResult{shape, f64})[0];
  return b.cast(result, dtypeOf(op->getResult(0)));
}

/// An op whose result is zero wherever x is, whatever y may be.
template <typename Op, typename Function>
void addUnlessZero(Lowerings &lowerings, Function function) {
  lowerings.addElementwise<Op>(
      [=](Scalar x, Scalar y) { return select(x == 0, 0, function(x, y)); });
}

} // namespace

void addSpecialLowerings(Lowerings &lowerings) {
  addFunction<tf::LgammaOp>(lowerings, logGamma);
  addFunction<tf::DigammaOp>(lowerings, digamma);
  addFunction<tf::NdtriOp>(lowerings, normalQuantile);
  addFunction<tf::ErfinvOp>(lowerings, inverseErf);
  addFunction<tf::BesselI0Op>(lowerings, besselI<0>);
  addFunction<tf::BesselI1Op>(lowerings, besselI<1>);
  addFunction<tf::BesselI0eOp>(lowerings, scaledBesselI<0>);
  addFunction<tf::BesselI1eOp>(lowerings, scaledBesselI<1>);
  lowerings.add<tf::IgammaOp, tf::IgammacOp, tf::PolygammaOp, tf::ZetaOp,
                tf::BetaincOp, tf::BesselJ0Op, tf::BesselJ1Op, tf::BesselY0Op,
                tf::BesselY1Op, tf::BesselK0Op, tf::BesselK1Op, tf::BesselK0eOp,
                tf::BesselK1eOp, tf::DawsnOp, tf::ExpintOp, tf::FresnelCosOp,
                tf::FresnelSinOp, tf::SpenceOp>(lowerOnHost);
  addUnlessZero<tf::XdivyOp>(lowerings, std::divides<>());
  addUnlessZero<tf::XlogyOp>(lowerings, [](Scalar x, Scalar y) {
    return x * (y.isComplex() ? complex::log(y) : log(y));
  });
  addUnlessZero<tf::Xlog1pyOp>(lowerings, [](Scalar x, Scalar y) {
    return x * (y.isComplex() ? complex::log1p(y) : y.apply<math::Log1pOp>());
  });
}

} // namespace kiln::lowering
