// Layers that act only in training.

#include "lib/Api/Keras/Tensors.h"
#include "lib/Api/Keras/Windows.h"

namespace kiln::keras {
namespace {

/// The layer's `noise_shape`, where a null stands for the input's size.
Outputs noiseOf(const Call &call, const Output &x) {
  Outputs sizes = sizesOf(x);
  if (Config given = call.config["noise_shape"]) {
    Shape wanted = given.integers();
    if (wanted.size() > sizes.size())
      throw given.error("which has more axes than its input");
    sizes.erase(sizes.begin(), sizes.end() - std::ssize(wanted));
    for (auto [own, known] : llvm::zip(sizes, wanted))
      own = known < 0 ? own : size(x, known);
  }
  return sizes;
}

double rateOf(const Call &call) { return call.config["rate"].number(); }

Output normal(const Output &x, double deviation) {
  Ops ops(x);
  return ops.RandomStandardNormal(ops.Shape(x), *x.dtype()) * deviation;
}

Output plainDropout(const Call &call, const Output &x) {
  return dropout(x, rateOf(call), noiseOf(call, x));
}

Output spatialDropout(const Call &call, const Output &x) {
  Outputs noise(rankOf(x), size(x, 1));
  for (int64_t axis :
       axesOf(x, {0, Layout(call.config).channelsFirst ? 1 : -1}))
    noise[axis] = sizesOf(x)[axis];
  return dropout(x, rateOf(call), noise);
}

/// What is dropped takes SELU's lowest value, and the mean and variance stay.
Output alphaDropout(const Call &call, const Output &x) {
  constexpr double kLowest = -1.7580993408473766;
  double rate = rateOf(call),
         scale = 1 / std::sqrt((1 - rate) * (1 + rate * kLowest * kLowest));
  Output kept = call.ops.RandomUniform(call.ops.Pack(noiseOf(call, x)),
                                       DType::Float32) >= rate;
  return (where(kept, x, kLowest) - kLowest * rate) * scale;
}

Output gaussianDropout(const Call &call, const Output &x) {
  return x * (1 + normal(x, std::sqrt(rateOf(call) / (1 - rateOf(call)))));
}

Output gaussianNoise(const Call &call, const Output &x) {
  return x + normal(x, call.config["stddev"].number());
}

Output augment(const Call &, const Output &) {
  throw Error(
      Code::Unimplemented,
      "it can predict, but not train; augment the data outside the model");
}

Output randomFlip(const Call &call, const Output &images) {
  Layout layout(call.config);
  Output x = layout.enter(images);
  expectRank(x, 4);
  for (auto [direction, axis] : {std::pair("vertical", 1), {"horizontal", 2}})
    if (llvm::StringRef(call.config["mode"].text()).contains(direction)) {
      Output flips = call.ops.RandomUniform({sizesOf(x)[0], 1, 1, 1},
                                            DType::Float32) < 0.5;
      x = call.ops.SelectV2(flips, call.ops.ReverseV2(x, {axis}), x);
    }
  return layout.leave(x);
}

Kind inTraining(Output (*change)(const Call &, const Output &)) {
  return {[change](Call &call) {
            return call.training ? change(call, call.floats()) : call.input();
          },
          {},
          true};
}

} // namespace

void addNoiseLayers(Kinds &kinds) {
  kinds["Dropout"] = inTraining(plainDropout);
  kinds["SpatialDropout1D"] = kinds["SpatialDropout2D"] =
      kinds["SpatialDropout3D"] = inTraining(spatialDropout);
  kinds["AlphaDropout"] = inTraining(alphaDropout);
  kinds["GaussianDropout"] = inTraining(gaussianDropout);
  kinds["GaussianNoise"] = inTraining(gaussianNoise);

  // These give floats even when they change nothing.
  auto augmentation = [](Output (*change)(const Call &, const Output &)) {
    return Kind{[change](Call &call) {
      return call.training ? change(call, call.floats()) : call.floats();
    }};
  };
  kinds["RandomFlip"] = augmentation(randomFlip);
  for (std::string name : {"Brightness",
                           "ColorDegeneration",
                           "ColorJitter",
                           "Contrast",
                           "ElasticTransform",
                           "Erasing",
                           "GaussianBlur",
                           "Grayscale",
                           "Height",
                           "Hue",
                           "Invert",
                           "Perspective",
                           "Posterization",
                           "Rotation",
                           "Saturation",
                           "Sharpness",
                           "Shear",
                           "Translation",
                           "Width",
                           "Zoom"})
    kinds["Random" + name] = augmentation(augment);
}

} // namespace kiln::keras
