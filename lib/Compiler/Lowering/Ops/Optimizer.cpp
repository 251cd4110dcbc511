#include "dialects/tf/OptimizerOps.h"
#include "dialects/tf/SparseOptimizerOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Optimizers.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Scalar sqrt(const Scalar &x) { return x.apply<math::SqrtOp>(); }
Scalar square(const Scalar &x) { return x * x; }

/// Moves a running average towards `sample`.
void average(Scalar &mean, const Scalar &sample, const Scalar &decay) {
  mean = mean + (sample - mean) * (1 - decay);
}

void gradientDescent(Step &s) { s["var"] = s["var"] - s["grad"] * s["alpha"]; }

void momentum(Step &s) {
  Scalar accum = s["accum"] = s["accum"] * s["momentum"] + s["grad"];
  s["var"] =
      s["var"] - (s.flag("use_nesterov")
                      ? s["grad"] * s["lr"] + accum * s["momentum"] * s["lr"]
                      : accum * s["lr"]);
}

void kerasMomentum(Step &s) {
  auto advance = [&] {
    return s["accum"] * s["momentum"] - s["grad"] * s["lr"];
  };
  s["accum"] = advance();
  s["var"] = s["var"] + (s.flag("use_nesterov") ? advance() : s["accum"]);
}

void adagrad(Step &s) {
  if (s.flag("update_slots"))
    s["accum"] = s["accum"] + square(s["grad"]);
  Scalar step = s["grad"] * s["lr"];
  s["var"] =
      s["var"] - (s.has("epsilon") ? step / (sqrt(s["accum"]) + s["epsilon"])
                                   : step * rsqrt(s["accum"]));
}

void adadelta(Step &s) {
  auto decay = [&](Scalar &mean, const Scalar &sample) {
    mean = mean * s["rho"] + square(sample) * (1 - s["rho"]);
  };
  decay(s["accum"], s["grad"]);
  Scalar update = sqrt(s["accum_update"] + s["epsilon"]) *
                  rsqrt(s["accum"] + s["epsilon"]) * s["grad"];
  s["var"] = s["var"] - update * s["lr"];
  decay(s["accum_update"], update);
}

void rmsProp(Step &s) {
  average(s["ms"], square(s["grad"]), s["rho"]);
  Scalar variance = s["ms"];
  if (s.has("mg")) {
    average(s["mg"], s["grad"], s["rho"]);
    variance = variance - square(s["mg"]);
  }
  s["mom"] = s["mom"] * s["momentum"] +
             s["grad"] * s["lr"] / sqrt(variance + s["epsilon"]);
  s["var"] = s["var"] - s["mom"];
}

void adam(Step &s) {
  Scalar rate = s["lr"] * sqrt(1 - s["beta2_power"]) / (1 - s["beta1_power"]);
  average(s["m"], s["grad"], s["beta1"]);
  average(s["v"], square(s["grad"]), s["beta2"]);
  Scalar m = s["m"], v = s["v"];
  if (s.has("vhat"))
    v = s["vhat"] = maximum(s["vhat"], v);
  else if (s.flag("use_nesterov"))
    m = s["grad"] * (1 - s["beta1"]) + s["beta1"] * m;
  s["var"] = s["var"] - m * rate / (sqrt(v) + s["epsilon"]);
}

void adaMax(Step &s) {
  average(s["m"], s["grad"], s["beta1"]);
  s["v"] = maximum(s["beta2"] * s["v"], abs(s["grad"]));
  s["var"] = s["var"] - s["lr"] / (1 - s["beta1_power"]) *
                            (s["m"] / (s["v"] + s["epsilon"]));
}

void ftrl(Step &s) {
  auto scale = [&](const Scalar &accum) {
    return select(s["lr_power"] == -0.5, sqrt(accum),
                  accum.apply<math::PowFOp>(-s["lr_power"]));
  };
  // With `multiply_linear_by_lr`, every term is `lr` times as large.
  bool byRate = s.flag("multiply_linear_by_lr");
  auto times = [&](const Scalar &x) { return byRate ? x * s["lr"] : x; };
  auto over = [&](const Scalar &x) { return byRate ? x : x / s["lr"]; };

  Scalar grad = s["grad"];
  if (s.has("l2_shrinkage"))
    grad = grad + 2 * s["l2_shrinkage"] * s["var"];
  Scalar before = scale(s["accum"]);
  s["accum"] = s["accum"] + square(s["grad"]);
  Scalar after = scale(s["accum"]);
  Scalar linear = s["linear"] =
      s["linear"] + (times(grad) - over(after - before) * s["var"]);
  Scalar l1 = times(s["l1"]);
  Scalar shrunk = (select(linear < 0, -l1, l1) - linear) /
                  (over(after) + times(2 * s["l2"]));
  s["var"] = select(abs(linear) > l1, shrunk, 0);
}

Scalar signOf(const Scalar &x) {
  return select(x > 0, 1, select(x < 0, -1, x));
}

/// `x`, moved towards zero by `amount` but not past it.
Scalar shrink(const Scalar &x, const Scalar &amount) {
  return select(amount > 0, signOf(x) * maximum(abs(x) - amount, 0), x);
}

void proximalStep(Step &s, const Scalar &rate) {
  s["var"] = shrink(s["var"] - s["grad"] * rate, rate * s["l1"]) /
             (1 + s["l2"] * rate);
}

void proximalDescent(Step &s) { proximalStep(s, s["alpha"]); }

void proximalAdagrad(Step &s) {
  s["accum"] = s["accum"] + square(s["grad"]);
  proximalStep(s, s["lr"] * rsqrt(s["accum"]));
}

void dualAveraging(Step &s) {
  Scalar &sum = s["gradient_accumulator"];
  Scalar &squares = s["gradient_squared_accumulator"];
  sum = sum + s["grad"];
  squares = squares + square(s["grad"]);
  Scalar steps = convert(s["global_step"], sum.dtype());
  s["var"] = -s["lr"] * shrink(sum, steps * s["l1"]) /
             (s["l2"] * steps * s["lr"] + sqrt(squares));
}

/// AddSign and PowerSign.
void signAgreement(Step &s) {
  s["m"] = s["m"] * s["beta"] + s["grad"] * (1 - s["beta"]);
  Scalar agreement = s["sign_decay"] * signOf(s["grad"]) * signOf(s["m"]);
  Scalar scale =
      s.has("alpha") ? s["alpha"] + agreement : exp(s["logbase"] * agreement);
  s["var"] = s["var"] - s["lr"] * scale * s["grad"];
}

template <typename... Ops> void addRule(Lowerings &lowerings, Rule rule) {
  lowerings.add<Ops...>(
      [rule](TensorBuilder &b, Operation *op) { applyRule(b, op, rule); });
}

} // namespace

void addOptimizerLowerings(Lowerings &lowerings) {
  using namespace tf;
  addRule<ResourceApplyGradientDescentOp>(lowerings, gradientDescent);
  addRule<ResourceApplyMomentumOp, ResourceSparseApplyMomentumOp>(lowerings,
                                                                  momentum);
  addRule<ResourceApplyKerasMomentumOp, ResourceSparseApplyKerasMomentumOp>(
      lowerings, kerasMomentum);
  addRule<ResourceApplyAdagradOp, ResourceApplyAdagradV2Op,
          ResourceSparseApplyAdagradOp, ResourceSparseApplyAdagradV2Op>(
      lowerings, adagrad);
  addRule<ResourceApplyAdadeltaOp, ResourceSparseApplyAdadeltaOp>(lowerings,
                                                                  adadelta);
  addRule<ResourceApplyRMSPropOp, ResourceApplyCenteredRMSPropOp,
          ResourceSparseApplyRMSPropOp, ResourceSparseApplyCenteredRMSPropOp>(
      lowerings, rmsProp);
  addRule<ResourceApplyAdamOp, ResourceApplyAdamWithAmsgradOp>(lowerings, adam);
  addRule<ResourceApplyAdaMaxOp>(lowerings, adaMax);
  addRule<ResourceApplyFtrlOp, ResourceApplyFtrlV2Op, ResourceSparseApplyFtrlOp,
          ResourceSparseApplyFtrlV2Op>(lowerings, ftrl);
  addRule<ResourceApplyProximalGradientDescentOp,
          ResourceSparseApplyProximalGradientDescentOp>(lowerings,
                                                        proximalDescent);
  addRule<ResourceApplyProximalAdagradOp, ResourceSparseApplyProximalAdagradOp>(
      lowerings, proximalAdagrad);
  addRule<ResourceApplyAdagradDAOp, ResourceSparseApplyAdagradDAOp>(
      lowerings, dualAveraging);
  addRule<ResourceApplyAddSignOp, ResourceApplyPowerSignOp>(lowerings,
                                                            signAgreement);
}

} // namespace kiln::lowering
