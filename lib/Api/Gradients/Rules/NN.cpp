// Activations and losses.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

/// An activation whose gradient op takes a gradient and then the activation's
/// input or, where that serves, its output: the next layer keeps that anyway.
struct Activation {
  const char *type;
  bool takesOutput;
  /// For the second input of the gradient op. Null if it is zero.
  Output (*curvature)(const Backward &) = nullptr;
};

Output exponentialCurvature(const Backward &b) {
  return where(b.ops, b.input(1) < 0, b.grad() * b.input(0));
}

Output softplusCurvature(const Backward &b) {
  return b.ops.SigmoidGrad(b.ops.Sigmoid(b.input(1)), b.grad() * b.input(0));
}

Output softsignCurvature(const Backward &b) {
  const Output &x = b.input(1);
  return -2 * b.grad() * b.output() * b.ops.Sign(x) / (1 + b.ops.Abs(x));
}

constexpr Activation kActivations[] = {
    {"Relu", true},
    {"Relu6", true},
    {"LeakyRelu", false},
    {"Elu", true, exponentialCurvature},
    {"Selu", true, exponentialCurvature},
    {"Softplus", false, softplusCurvature},
    {"Softsign", false, softsignCurvature},
};

void addActivation(Rules &rules, const Activation &activation) {
  std::string gradientOp = std::string(activation.type) + "Grad";
  rules[activation.type] = byInput([=](const Backward &b) {
    return applyLike(
        b, gradientOp,
        {b.grad(), activation.takesOutput ? b.output() : b.input(0)},
        {"alpha"});
  });
  rules[gradientOp] = byInput(
      [=](const Backward &b) {
        return applyLike(b, gradientOp, {b.grad(), b.input(1)}, {"alpha"});
      },
      activation.curvature);
}

Output throughSoftmax(const Ops &ops, const Output &gradient,
                      const Output &softmax) {
  return (gradient - sumKeepingAxes(ops, gradient * softmax, -1)) * softmax;
}

Output lossColumn(const Backward &b) {
  return b.ops.ExpandDims(b.grad(0), b.ops.constant(-1));
}

// The op's second output is softmax(logits) - labels. A gradient reaches it in
// a second derivative.
Output logitsGradient(const Backward &b) {
  if (!b.upstream[1])
    return lossColumn(b) * b.output(1);
  Output logits =
      b.ops.BroadcastTo(b.input(0), shapeOf(b.output(1)).vector(b.ops));
  Output curved = throughSoftmax(b.ops, b.grad(1), b.ops.Softmax(logits));
  return b.upstream[0] ? lossColumn(b) * b.output(1) + curved : curved;
}

Output labelsGradient(const Backward &b) {
  Output logits =
      b.ops.BroadcastTo(b.input(0), shapeOf(b.output(1)).vector(b.ops));
  Output gradient = -lossColumn(b) * b.ops.LogSoftmax(logits);
  return b.upstream[1] ? gradient - b.grad(1) : gradient;
}

} // namespace

void addNNRules(Rules &rules) {
  for (const Activation &activation : kActivations)
    addActivation(rules, activation);
  rules["Softmax"] = byInput([](const Backward &b) {
    return throughSoftmax(b.ops, b.grad(), b.output());
  });
  rules["LogSoftmax"] = byInput([](const Backward &b) {
    return b.grad() -
           sumKeepingAxes(b.ops, b.grad(), -1) * b.ops.Exp(b.output());
  });
  rules["SparseSoftmaxCrossEntropyWithLogits"] = byInput(logitsGradient);
  rules["SoftmaxCrossEntropyWithLogits"] = byInput(
      [](const Backward &b) {
        return unbroadcast(b.ops, logitsGradient(b), b.input(0),
                           b.input(1).shape());
      },
      [](const Backward &b) {
        return unbroadcast(b.ops, labelsGradient(b), b.input(1),
                           b.input(0).shape());
      });
  rules["L2Loss"] =
      byInput([](const Backward &b) { return b.input(0) * b.grad(); });
}

} // namespace kiln::gradients
