#include "lib/Api/Keras/Activations.h"
#include "lib/Api/Keras/Call.h"
#include "lib/Api/Keras/Tensors.h"

namespace kiln::keras {
namespace {

Value relu(Call &call) {
  const Ops &ops = call.ops;
  Output x = call.input();
  Config most = call.config["max_value"];
  double slope = call.config["negative_slope"].number(0),
         threshold = call.config["threshold"].number(0);
  Output y = threshold != 0 ? where(x > threshold, x, 0) : ops.Relu(x);
  if (most)
    y = threshold == 0 && most.number() == 6
            ? ops.Relu6(x)
            : ops.Minimum(y, scalarLike(x, most.number()));
  return slope != 0 ? y - slope * ops.Relu(threshold - x) : y;
}

Value leakyRelu(Call &call) {
  double slope =
      (call.config["negative_slope"] || call.config["alpha"]).number(0.3);
  return call.ops.LeakyRelu(call.input(), {.alpha = static_cast<float>(slope)});
}

Value prelu(Call &call) {
  Output x = call.input();
  return call.ops.Relu(x) - call.weight("alpha") * call.ops.Relu(-x);
}

Value thresholdedRelu(Call &call) {
  return where(call.input() > call.config["theta"].number(1), call.input(), 0);
}

Value softmaxLayer(Call &call) {
  Output x = call.input();
  Shape axes = call.config["axis"].integers();
  std::optional<Output> mask = call.argument(1, {"mask"}).tensor;
  if (!mask && !(mask = call.mask()))
    return softmax(x, axes);
  if (mask->dtype() != DType::Bool)
    mask = widened(*mask) > 0.5;
  Output y =
      softmax(where(*mask, x, x.dtype() == DType::Float16 ? -3e4 : -1e9), axes);
  return call.isSince3(10) ? where(*mask, y, 0) : y;
}

} // namespace

void addActivationLayers(Kinds &kinds) {
  kinds["Activation"] = {
      [](Call &call) { return call.activated(call.input()); },
      [](Declaration &layer) { layer.activation(); }, true};
  kinds["ELU"] = {[](Call &call) {
                    return elu(call.input(), call.config["alpha"].number(1));
                  },
                  {},
                  true};
  kinds["ReLU"] = {relu, {}, true};
  kinds["LeakyReLU"] = {leakyRelu, {}, true};
  kinds["PReLU"] = {prelu, [](Declaration &layer) { layer.weight("alpha"); },
                    true};
  kinds["ThresholdedReLU"] = {thresholdedRelu, {}, true};
  kinds["Softmax"] = {softmaxLayer, {}, true};
}

} // namespace kiln::keras
