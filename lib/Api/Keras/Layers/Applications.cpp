// The layers that only `keras.applications` has. An HDF5 file does not say
// whose a class is, so each is known by its settings too.

#include "lib/Api/Keras/Call.h"
#include "lib/Api/Keras/Tensors.h"

namespace kiln::keras {
namespace {

void require(Declaration &layer, const char *key) {
  if (!layer.config[key].isNumber())
    layer.refuse("a custom layer");
}

Value stochasticDepth(Call &call) {
  Output x = call.input();
  if (!call.training)
    return x;
  Outputs noise(rankOf(x), size(x, 1));
  noise.at(0) = sizesOf(x)[0];
  return dropout(x, call.config["drop_path_rate"].number(), noise);
}

Value scaledResidual(Call &call) {
  Outputs x = Value(call.inputs(2)).tensors();
  return x[0] + x[1] * call.config["scale"].number();
}

} // namespace

void addApplicationsLayers(Kinds &kinds) {
  kinds["LayerScale"] = {
      [](Call &call) { return call.input() * call.weight("gamma"); },
      [](Declaration &layer) {
        require(layer, "projection_dim");
        layer.weight("gamma");
      }};
  kinds["StochasticDepth"] = {stochasticDepth, [](Declaration &layer) {
                                require(layer, "drop_path_rate");
                              }};
  kinds["CustomScaleLayer"] = {
      scaledResidual, [](Declaration &layer) { require(layer, "scale"); }};
}

} // namespace kiln::keras
