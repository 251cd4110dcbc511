// Bessel functions and integrals.

#include "lib/Api/Gradients/RuleBuilder.h"

#include <numbers>

namespace kiln::gradients {
namespace {

using std::numbers::pi;

/// `slope(ops, x, y)` is the derivative of the op, which gave `y` for `x`.
template <typename Slope>
void add(Rules &rules, const char *type, Slope slope) {
  rules[type] = byInput([=](const Backward &b) {
    return b.grad() * slope(b.ops, b.input(0), b.output());
  });
}

/// `y / x`, which tends to `limit` where x is zero.
Output ratio(const Ops &ops, const Output &y, const Output &x, double limit) {
  Output isZero = ops.Equal(x, number(ops, 0, x));
  return ops.SelectV2(isZero, number(ops, limit, x),
                      y / ops.SelectV2(isZero, number(ops, 1, x), x));
}

} // namespace

void addSpecialRules(Rules &rules) {
  using X = const Output &;
  add(rules, "BesselI0", [](const Ops &o, X x, X) { return o.BesselI1(x); });
  add(rules, "BesselI1", [](const Ops &o, X x, X y) {
    return o.BesselI0(x) - ratio(o, y, x, 0.5);
  });
  add(rules, "BesselI0e",
      [](const Ops &o, X x, X y) { return o.BesselI1e(x) - o.Sign(x) * y; });
  add(rules, "BesselI1e", [](const Ops &o, X x, X y) {
    return o.BesselI0e(x) - o.Sign(x) * y - ratio(o, y, x, 0.5);
  });
  add(rules, "BesselJ0", [](const Ops &o, X x, X) { return -o.BesselJ1(x); });
  add(rules, "BesselJ1", [](const Ops &o, X x, X y) {
    return o.BesselJ0(x) - ratio(o, y, x, 0.5);
  });
  add(rules, "BesselY0", [](const Ops &o, X x, X) { return -o.BesselY1(x); });
  add(rules, "BesselY1",
      [](const Ops &o, X x, X y) { return o.BesselY0(x) - y / x; });
  add(rules, "BesselK0", [](const Ops &o, X x, X) { return -o.BesselK1(x); });
  add(rules, "BesselK1",
      [](const Ops &o, X x, X y) { return -o.BesselK0(x) - y / x; });
  add(rules, "BesselK0e",
      [](const Ops &o, X x, X y) { return y - o.BesselK1e(x); });
  add(rules, "BesselK1e",
      [](const Ops &o, X x, X y) { return y - o.BesselK0e(x) - y / x; });
  add(rules, "Dawsn", [](const Ops &, X x, X y) { return x * y * -2 + 1; });
  add(rules, "Expint", [](const Ops &o, X x, X) { return o.Exp(x) / x; });
  add(rules, "FresnelCos",
      [](const Ops &o, X x, X) { return o.Cos(x * x * (pi / 2)); });
  add(rules, "FresnelSin",
      [](const Ops &o, X x, X) { return o.Sin(x * x * (pi / 2)); });
  add(rules, "Spence",
      [](const Ops &o, X x, X) { return -ratio(o, o.Log(x), x - 1, 1); });
}

} // namespace kiln::gradients
