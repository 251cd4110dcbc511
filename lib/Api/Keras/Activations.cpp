#include "lib/Api/Keras/Activations.h"

#include "lib/Api/Keras/Tensors.h"

#include "llvm/ADT/StringMap.h"

#include <numbers>

namespace kiln::keras {
namespace {

using Activation = Output (*)(const Ops &, const Output &);

Output clip(const Ops &ops, const Output &x, double low, double high) {
  return ops.Minimum(ops.Maximum(x, scalarLike(x, low)), scalarLike(x, high));
}

Output hardSigmoid(const Ops &ops, const Output &x) {
  return ops.Relu6(x + 3) / 6;
}
Output hardSilu(const Ops &ops, const Output &x) {
  return x * hardSigmoid(ops, x);
}
Output silu(const Ops &ops, const Output &x) { return x * ops.Sigmoid(x); }

const llvm::StringMap<Activation> &activations() {
  using O = const Ops &;
  using X = const Output &;
  static const llvm::StringMap<Activation> all{
      {"celu", [](O ops, X x) { return ops.Elu(x); }},
      {"elu", [](O ops, X x) { return ops.Elu(x); }},
      {"exponential", [](O ops, X x) { return ops.Exp(x); }},
      {"gelu", [](O, X x) { return gelu(x, false); }},
      {"glu",
       [](O ops, X x) {
         Outputs halves = ops.Split(-1, x, 2);
         return halves[0] * ops.Sigmoid(halves[1]);
       }},
      {"hard_shrink", [](O ops, X x) { return where(ops.Abs(x) > 0.5, x, 0); }},
      {"hard_sigmoid", hardSigmoid},
      {"hard_silu", hardSilu},
      {"hard_swish", hardSilu},
      {"hard_tanh", [](O ops, X x) { return clip(ops, x, -1, 1); }},
      {"leaky_relu", [](O ops, X x) { return ops.LeakyRelu(x); }},
      {"linear", [](O, X x) { return x; }},
      {"log_sigmoid", [](O ops, X x) { return -ops.Softplus(-x); }},
      {"log_softmax", [](O ops, X x) { return ops.LogSoftmax(x); }},
      {"log_softmax_v2", [](O ops, X x) { return ops.LogSoftmax(x); }},
      {"mish", [](O ops, X x) { return x * ops.Tanh(ops.Softplus(x)); }},
      {"relu", [](O ops, X x) { return ops.Relu(x); }},
      {"relu6", [](O ops, X x) { return ops.Relu6(x); }},
      {"selu", [](O ops, X x) { return ops.Selu(x); }},
      {"sigmoid", [](O ops, X x) { return ops.Sigmoid(x); }},
      {"silu", silu},
      {"soft_shrink", [](O ops, X x) { return x - clip(ops, x, -0.5, 0.5); }},
      {"softmax", [](O ops, X x) { return ops.Softmax(x); }},
      {"softmax_v2", [](O ops, X x) { return ops.Softmax(x); }},
      {"softplus", [](O ops, X x) { return ops.Softplus(x); }},
      {"softsign", [](O ops, X x) { return ops.Softsign(x); }},
      {"sparse_plus",
       [](O ops, X x) {
         return ops.SelectV2(x < 1, ops.Square(ops.Relu(x + 1)) / 4, x);
       }},
      {"sparse_sigmoid",
       [](O ops, X x) { return clip(ops, (x + 1) / 2, 0, 1); }},
      {"squareplus",
       [](O ops, X x) { return (x + ops.Sqrt(ops.Square(x) + 4)) / 2; }},
      {"swish", silu},
      {"tanh", [](O ops, X x) { return ops.Tanh(x); }},
      {"tanh_shrink", [](O ops, X x) { return x - ops.Tanh(x); }},
  };
  return all;
}

} // namespace

std::string activationIn(const Config &config) {
  if (!config.isObject())
    return config.text("linear");
  // A function is stored with its module, which may be the user's.
  Config name = config["config"];
  std::string module = config["module"].text("");
  if (!name.isText())
    return "<lambda>";
  return module.starts_with("keras.") || module.starts_with("tensorflow.")
             ? name.text()
             : module + "." + name.text();
}

bool isActivation(const std::string &name) {
  return activations().contains(name);
}

Output activate(const std::string &name, const Output &x, Version version) {
  Ops ops(x);
  if (name == "hard_sigmoid" && version < kKeras3)
    return clip(ops, x * 0.2 + 0.5, 0, 1);
  return activations().at(name)(ops, x);
}

Output gelu(const Output &x, bool isApproximate) {
  using namespace std::numbers;
  Ops ops(x);
  if (!isApproximate)
    return x * 0.5 * ops.Erfc(x * (-1 / sqrt2));
  return x * 0.5 *
         (1 + ops.Tanh(std::sqrt(2 / pi) * (x + 0.044715 * x * x * x)));
}

Output elu(const Output &x, double alpha) {
  Ops ops(x);
  return alpha == 1 ? ops.Elu(x) : ops.SelectV2(x > 0, x, alpha * ops.Elu(x));
}

} // namespace kiln::keras
