// Elementwise functions of several tensors, most of which broadcast.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

/// `z` is the result for `x` and `y`, and has the gradient `g`.
struct Terms {
  const Ops &ops;
  Output x, y, z, g;
};

/// Gives a gradient in the shape of the result.
using BinaryFormula = Output (*)(const Terms &);

Output toOperand(const Backward &b, const Output &gradient, size_t index) {
  const Output &own = b.input(index), &other = b.input(1 - index);
  return own.is(other) ? gradient
                       : unbroadcast(b.ops, gradient, own, other.shape());
}

Formula operand(size_t index, BinaryFormula formula) {
  return [=](const Backward &b) {
    return toOperand(
        b, formula({b.ops, b.input(0), b.input(1), b.output(), b.grad()}),
        index);
  };
}

Rule binary(BinaryFormula forX, BinaryFormula forY) {
  return byInput(operand(0, forX), operand(1, forY));
}

Output passOn(const Terms &t) { return t.g; }

/// As in TensorFlow, the exponent has no gradient where the logarithm is not
/// finite, or is not real although the base is.
Output exponentGradient(const Terms &t) {
  Output hasLog = isComplex(t.x) ? t.x != 0 : t.x > 0;
  return t.g * t.z *
         t.ops.Log(t.ops.SelectV2(hasLog, t.x, number(t.ops, 1, t.x)));
}

Output oneUnlessZero(const Terms &t) {
  return t.ops.Cast(t.x != 0, *t.x.dtype());
}

/// Gives each element of the gradient to one of two inputs, of which the first
/// is number `first`.
Gradients share(const Backward &b, const Output &toFirst, size_t first) {
  Output zero = number(b.ops, 0, b.output());
  Gradients gradients(first + 2);
  if (b.wants(first))
    gradients[first] = b.ops.SelectV2(toFirst, b.grad(), zero);
  if (b.wants(first + 1))
    gradients[first + 1] = b.ops.SelectV2(toFirst, zero, b.grad());
  return gradients;
}

/// A tie goes to the first operand.
Gradients extremum(const Backward &b) {
  const Output &x = b.input(0), &y = b.input(1);
  Gradients gradients = share(b, b.op.type() == "Maximum" ? x >= y : x <= y, 0);
  for (size_t i : {0, 1})
    if (gradients[i])
      gradients[i] = toOperand(b, *gradients[i], i);
  return gradients;
}

Gradients sumToInputs(const Backward &b, Gradients gradients) {
  for (size_t i = 0; i < gradients.size(); ++i)
    if (gradients[i])
      gradients[i] =
          unbroadcast(b.ops, *gradients[i], b.input(i), b.output().shape());
  return gradients;
}

/// An element that equals a bound keeps its gradient.
Gradients clip(const Backward &b) {
  Output isBelow = b.input(0)<b.input(1), isAbove = b.input(0)> b.input(2);
  Gradients gradients(3);
  if (b.wants(0))
    gradients[0] = b.ops.SelectV2(isBelow | isAbove,
                                  number(b.ops, 0, b.output()), b.grad());
  if (b.wants(1))
    gradients[1] = where(b.ops, isBelow, b.grad());
  if (b.wants(2))
    gradients[2] = where(b.ops, isAbove, b.grad());
  return sumToInputs(b, gradients);
}

Gradients squaredDifference(const Backward &b) {
  // The op is |x - y|^2, so only the real part of a gradient counts.
  Output twice =
      isComplex(b.output()) ? b.grad() + b.ops.Conj(b.grad()) : b.grad() * 2;
  Output pull = twice * (b.input(0) - b.input(1));
  return byInput([&](const Backward &) { return toOperand(b, pull, 0); },
                 [&](const Backward &) { return -toOperand(b, pull, 1); })(b);
}

void addArithmetic(Rules &rules) {
  rules["Add"] = rules["AddV2"] = binary(passOn, passOn);
  rules["Sub"] = byInput(operand(0, passOn), [](const Backward &b) {
    return -toOperand(b, b.grad(), 1);
  });
  rules["Mul"] = analytic(binary([](const Terms &t) { return t.g * t.y; },
                                 [](const Terms &t) { return t.g * t.x; }));
  rules["MulNoNan"] =
      analytic(binary([](const Terms &t) { return t.ops.MulNoNan(t.g, t.y); },
                      [](const Terms &t) { return t.ops.MulNoNan(t.x, t.g); }));
  rules["Div"] = rules["RealDiv"] =
      analytic(binary([](const Terms &t) { return t.g / t.y; },
                      [](const Terms &t) { return t.g * (-t.z / t.y); }));
  rules["DivNoNan"] = analytic(
      binary([](const Terms &t) { return t.ops.DivNoNan(t.g, t.y); },
             [](const Terms &t) { return t.g * t.ops.DivNoNan(-t.z, t.y); }));
  rules["FloorMod"] = binary(
      passOn, [](const Terms &t) { return -t.g * floorDivide(t.x, t.y); });
  rules["Pow"] = analytic(
      binary([](const Terms &t) { return t.g * t.y * pow(t.x, t.y - 1); },
             exponentGradient));
  rules["SquaredDifference"] = squaredDifference;
  rules["AddN"] = rules["AccumulateNV2"] = [](const Backward &b) {
    return Gradients(b.inputs.size(), b.grad());
  };
  rules["Complex"] = binary(
      [](const Terms &t) { return t.ops.Real(t.g, {.Tout = t.x.dtype()}); },
      [](const Terms &t) { return t.ops.Imag(t.g, {.Tout = t.x.dtype()}); });
}

void addSpecialFunctions(Rules &rules) {
  rules["Atan2"] = binary(
      [](const Terms &t) { return t.g * t.y / (t.x * t.x + t.y * t.y); },
      [](const Terms &t) { return -t.g * t.x / (t.x * t.x + t.y * t.y); });
  rules["Xlogy"] = analytic(binary(
      [](const Terms &t) { return t.g * t.ops.Xlogy(oneUnlessZero(t), t.y); },
      [](const Terms &t) { return t.g * t.ops.Xdivy(t.x, t.y); }));
  rules["Xlog1py"] = analytic(binary(
      [](const Terms &t) { return t.g * t.ops.Xlog1py(oneUnlessZero(t), t.y); },
      [](const Terms &t) { return t.g * t.ops.Xdivy(t.x, t.y + 1); }));
  rules["Xdivy"] = analytic(binary(
      [](const Terms &t) { return t.g * t.ops.Xdivy(oneUnlessZero(t), t.y); },
      [](const Terms &t) { return t.g * t.ops.Xdivy(-t.x, t.y * t.y); }));
  rules["Polygamma"] = byInput(nullptr, operand(1, [](const Terms &t) {
                                 return t.g * t.ops.Polygamma(t.x + 1, t.y);
                               }));
}

void addChoices(Rules &rules) {
  rules["Maximum"] = rules["Minimum"] = extremum;
  rules["ClipByValue"] = clip;
  rules["SelectV2"] = [](const Backward &b) {
    return sumToInputs(b, share(b, b.input(0), 1));
  };
  rules["Select"] = byInput(
      nullptr,
      [](const Backward &b) {
        return b.ops.Select(b.input(0), b.grad(), b.ops.ZerosLike(b.grad()));
      },
      [](const Backward &b) {
        return b.ops.Select(b.input(0), b.ops.ZerosLike(b.grad()), b.grad());
      });
}

} // namespace

void addBinaryRules(Rules &rules) {
  addArithmetic(rules);
  addSpecialFunctions(rules);
  addChoices(rules);
}

} // namespace kiln::gradients
