// Elementwise functions of one tensor.

#include "lib/Api/Gradients/RuleBuilder.h"

#include <numbers>

namespace kiln::gradients {
namespace {

/// `y` is the result for `x`, and has the gradient `g`.
struct Terms {
  const Ops &ops;
  Output x, y, g;
};

using UnaryFormula = Output (*)(const Terms &);

Rule unary(UnaryFormula formula) {
  return byInput([=](const Backward &b) {
    return formula({b.ops, b.input(0), b.output(), b.grad()});
  });
}

constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;
constexpr double kRootTwoPi = std::numbers::sqrt2 / std::numbers::inv_sqrtpi;

constexpr std::pair<const char *, UnaryFormula> kAnalytic[] = {
    {"Square", [](const Terms &t) { return t.g * (t.x * 2); }},
    {"Exp", [](const Terms &t) { return t.g * t.y; }},
    {"Expm1", [](const Terms &t) { return t.g * t.ops.Exp(t.x); }},
    {"Log", [](const Terms &t) { return t.g / t.x; }},
    {"Log1p", [](const Terms &t) { return t.g / (1 + t.x); }},
    {"Sigmoid", [](const Terms &t) { return t.ops.SigmoidGrad(t.y, t.g); }},
    {"Tanh", [](const Terms &t) { return t.ops.TanhGrad(t.y, t.g); }},
    {"Sin", [](const Terms &t) { return t.g * t.ops.Cos(t.x); }},
    {"Cos", [](const Terms &t) { return -t.g * t.ops.Sin(t.x); }},
    {"Tan", [](const Terms &t) { return t.g * (1 + t.y * t.y); }},
    {"Asin", [](const Terms &t) { return t.g / t.ops.Sqrt(1 - t.x * t.x); }},
    {"Acos", [](const Terms &t) { return -t.g / t.ops.Sqrt(1 - t.x * t.x); }},
    {"Atan", [](const Terms &t) { return t.g / (1 + t.x * t.x); }},
    {"Sinh", [](const Terms &t) { return t.g * t.ops.Cosh(t.x); }},
    {"Cosh", [](const Terms &t) { return t.g * t.ops.Sinh(t.x); }},
    {"Asinh", [](const Terms &t) { return t.g / t.ops.Cosh(t.y); }},
    {"Acosh", [](const Terms &t) { return t.g / t.ops.Sinh(t.y); }},
    {"Atanh", [](const Terms &t) { return t.g / (1 - t.x * t.x); }},
};

/// Those that are real, or that do their own conjugating.
constexpr std::pair<const char *, UnaryFormula> kOthers[] = {
    {"Neg", [](const Terms &t) { return -t.g; }},
    {"Abs", [](const Terms &t) { return t.g * t.ops.Sign(t.x); }},
    {"Cast", [](const Terms &t) { return cast(t.ops, t.g, *t.x.dtype()); }},
    {"Sqrt", [](const Terms &t) { return t.ops.SqrtGrad(t.y, t.g); }},
    {"Rsqrt", [](const Terms &t) { return t.ops.RsqrtGrad(t.y, t.g); }},
    {"Inv", [](const Terms &t) { return t.ops.ReciprocalGrad(t.y, t.g); }},
    {"Reciprocal",
     [](const Terms &t) { return t.ops.ReciprocalGrad(t.y, t.g); }},
    {"Erf",
     [](const Terms &t) { return t.g * kErfSlope * t.ops.Exp(-t.x * t.x); }},
    {"Erfc",
     [](const Terms &t) { return t.g * -kErfSlope * t.ops.Exp(-t.x * t.x); }},
    {"Erfinv",
     [](const Terms &t) { return t.g / kErfSlope * t.ops.Exp(t.y * t.y); }},
    {"Ndtri",
     [](const Terms &t) {
       return t.g * kRootTwoPi * t.ops.Exp(t.y * t.y / 2);
     }},
    {"Lgamma", [](const Terms &t) { return t.g * t.ops.Digamma(t.x); }},
    {"Digamma",
     [](const Terms &t) {
       return t.g * t.ops.Polygamma(number(t.ops, 1, t.x), t.x);
     }},
    {"Conj", [](const Terms &t) { return t.ops.Conj(t.g); }},
    {"Real", [](const Terms &t) { return t.ops.Cast(t.g, *t.x.dtype()); }},
    {"Imag",
     [](const Terms &t) {
       return t.ops.Complex(t.ops.ZerosLike(t.g), t.g, {.Tout = t.x.dtype()});
     }},
    {"ComplexAbs",
     [](const Terms &t) {
       return t.x * t.ops.Cast(t.ops.DivNoNan(t.g, t.y), *t.x.dtype());
     }},
    {"Angle",
     [](const Terms &t) {
       return t.ops.Complex(t.ops.ZerosLike(t.g), t.g, {.Tout = t.x.dtype()}) /
              t.ops.Conj(t.x);
     }},
};

/// For an op that gives `dy` times a function of `y`. `slope` takes that `y`
/// and gives the derivative of the function.
Rule analyticGradientOp(Output (*slope)(const Output &y)) {
  return analytic(byInput(
      [=](const Backward &b) {
        return b.grad() * b.input(1) * slope(b.input(0));
      },
      [](const Backward &b) {
        return applyLike(b, b.op.type(), {b.input(0), b.grad()}, {});
      }));
}

/// The same, for one that conjugates `y` first.
Rule conjugatingGradientOp(Output (*slope)(const Output &y)) {
  return byInput(
      [=](const Backward &b) {
        return conjugate(b.ops, b.grad() * slope(b.input(0))) * b.input(1);
      },
      [](const Backward &b) {
        return applyLike(b, b.op.type(),
                         {conjugate(b.ops, b.input(0)), b.grad()}, {});
      });
}

} // namespace

void addUnaryRules(Rules &rules) {
  for (auto [type, formula] : kAnalytic)
    rules[type] = analytic(unary(formula));
  for (auto [type, formula] : kOthers)
    rules[type] = unary(formula);

  rules["SigmoidGrad"] =
      analyticGradientOp([](const Output &y) { return 1 - 2 * y; });
  rules["TanhGrad"] =
      analyticGradientOp([](const Output &y) { return -2 * y; });
  rules["InvGrad"] = rules["ReciprocalGrad"] =
      conjugatingGradientOp([](const Output &y) { return -2 * y; });
  rules["RsqrtGrad"] =
      conjugatingGradientOp([](const Output &y) { return -1.5 * y * y; });
  rules["SqrtGrad"] =
      conjugatingGradientOp([](const Output &y) { return -0.5 / (y * y); });
}

} // namespace kiln::gradients
