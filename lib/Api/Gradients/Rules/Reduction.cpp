// Reductions along axes, and running ones.

#include "lib/Api/Gradients/RuleBuilder.h"

#include <cmath>

namespace kiln::gradients {
namespace {

struct Reduction {
  explicit Reduction(const Backward &b)
      : ops(b.ops), shape(shapeOf(b.input(0))), axes(Integers::of(b.input(1))),
        keepsAxes(b.attr("keep_dims", false)) {}

  /// Makes a tensor of the result's shape broadcast against the input.
  Output align(const Output &reduced) const {
    return keepsAxes ? reduced : reshape(ops, reduced, shape.with(axes, 1));
  }
  Output spread(const Output &reduced) const {
    return ops.BroadcastTo(align(reduced), shape.vector(ops));
  }

  const Ops &ops;
  Integers shape, axes;
  bool keepsAxes;
};

Output mean(const Backward &b) {
  Reduction r(b);
  return r.spread(divideByCount(b.ops, b.grad(), r.shape[r.axes].product()));
}

/// Elements that tie share the gradient equally.
Output extremum(const Backward &b) {
  Reduction r(b);
  Output chosen =
      b.ops.Cast(b.input(0) == r.align(b.output()), *b.output().dtype());
  return chosen / sumKeepingAxes(b.ops, chosen, r.axes) * r.align(b.grad());
}

/// Each element gets the product of those before it and those after it, so
/// nothing is divided by zero.
Output product(const Backward &b) {
  Reduction r(b);
  Integers rank = rankOf(b.input(0)), all = range(rank);
  Integers reduced = r.axes % rank, kept = all.without(reduced),
           order{reduced, kept};
  Output rows = reshape(b.ops, b.ops.Transpose(b.input(0), order.vector(b.ops)),
                        {r.shape[reduced].product(), r.shape[kept].product()});
  Output axis = b.ops.constant(0);
  Output others =
      b.ops.Cumprod(rows, axis, {.exclusive = true}) *
      b.ops.Cumprod(rows, axis, {.exclusive = true, .reverse = true});
  return r.align(b.grad()) *
         b.ops.Transpose(reshape(b.ops, others, r.shape[order]),
                         all.with(order, all).vector(b.ops));
}

Output euclideanNorm(const Backward &b) {
  // The norm of complex numbers is real, whatever its dtype.
  Output g =
      isComplex(b.output()) ? (b.grad() + b.ops.Conj(b.grad())) / 2 : b.grad();
  return b.input(0) * Reduction(b).align(g / b.output());
}

/// Applies a running reduction in the direction opposite to the op's.
Output runBack(const Backward &b, const char *type, const Output &x) {
  return b.ops.opBuilder(type)
      .addInput(x)
      .addInput(b.input(1))
      .setAttr("exclusive", b.attr("exclusive", false))
      .setAttr("reverse", !b.attr("reverse", false))
      .build()
      .output(0);
}

/// As in TensorFlow, a zero gets no gradient.
Output runningProduct(const Backward &b) {
  return b.ops.DivNoNan(runBack(b, "Cumsum", b.output() * b.grad()),
                        b.input(0));
}

/// Sums g * exp(x - y) as logarithms, so each sign of `g` goes separately.
Output runningLogSumExp(const Backward &b) {
  auto positivePart = [&](const Output &g) {
    Output logs = b.ops.SelectV2(g <= 0, number(b.ops, -HUGE_VAL, g),
                                 b.ops.Log(g) - b.output());
    return b.ops.Exp(runBack(b, "CumulativeLogsumexp", logs) + b.input(0));
  };
  return positivePart(b.grad()) - positivePart(-b.grad());
}

} // namespace

void addReductionRules(Rules &rules) {
  rules["Sum"] =
      byInput([](const Backward &b) { return Reduction(b).spread(b.grad()); });
  rules["Mean"] = byInput(mean);
  rules["Max"] = rules["Min"] = byInput(extremum);
  rules["Prod"] = analytic(byInput(product));
  rules["EuclideanNorm"] = byInput(euclideanNorm);
  rules["Cumsum"] =
      byInput([](const Backward &b) { return runBack(b, "Cumsum", b.grad()); });
  rules["Cumprod"] = analytic(byInput(runningProduct));
  rules["CumulativeLogsumexp"] = byInput(runningLogSumExp);
}

} // namespace kiln::gradients
