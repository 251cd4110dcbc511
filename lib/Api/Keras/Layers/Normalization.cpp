// These compute in at least float32, whatever their policy.

#include "lib/Api/Keras/Call.h"
#include "lib/Api/Keras/Tensors.h"

namespace kiln::keras {
namespace {

struct Moments {
  Output mean, variance;
};

/// They keep their axes. Only what `mask` covers counts.
Moments momentsOf(const Output &x, const Shape &axes,
                  const std::optional<Output> &mask = {}) {
  Ops ops(x);
  auto mean = [&](const Output &values) {
    if (!mask)
      return ops.Mean(values, axes, {.keep_dims = true});
    auto sum = [&](const Output &terms) {
      return ops.Sum(where(spread(*mask, x), terms, 0), axes,
                     {.keep_dims = true});
    };
    return sum(values) / (sum(ops.OnesLike(x)) + 1e-7);
  };
  Output center = mean(x);
  return {center, mean(ops.SquaredDifference(x, ops.StopGradient(center)))};
}

Shape otherAxes(const Output &x, const Shape &axes) {
  Shape others;
  for (int64_t axis = 0; axis < rankOf(x); ++axis)
    if (!llvm::is_contained(axes, axis))
      others.push_back(axis);
  return others;
}

Shape axesIn(const Call &call, const Output &x) {
  return axesOf(x, call.config["axis"] ? call.config["axis"].integers()
                                       : Shape{-1});
}

std::optional<Output> weightAlong(const Call &call, const char *role,
                                  const Output &x, const Shape &axes) {
  std::optional<Output> weight = call.findWeight(role, "", x.dtype());
  return weight ? std::optional(along(*weight, x, axes)) : std::nullopt;
}

Output inverseDeviation(const Call &call, const Output &variance) {
  return call.ops.Rsqrt(variance + call.config["epsilon"].number());
}

Output scaledAndShifted(const Call &call, Output y, const Shape &axes) {
  if (std::optional<Output> gamma = weightAlong(call, "gamma", y, axes))
    y = y * *gamma;
  if (std::optional<Output> beta = weightAlong(call, "beta", y, axes))
    y = y + *beta;
  return cast(y, call.dtype());
}

Value batchNormalization(Call &call) {
  Output x = widened(call.input());
  Shape axes = axesIn(call, x);
  Moments moments{*weightAlong(call, "moving_mean", x, axes),
                  *weightAlong(call, "moving_variance", x, axes)};
  if (call.training && call.layer.isTrainable) {
    moments = momentsOf(x, otherAxes(x, axes), call.mask());
    double momentum = call.config["momentum"].number();
    for (const auto &[role, now] : {std::pair("moving_mean", moments.mean),
                                    {"moving_variance", moments.variance}}) {
      Variable moving = call.run.variableOf(*call.declared(role));
      Output seen =
          call.ops.Reshape(cast(call.ops.StopGradient(now), moving.dtype()),
                           *moving.shape().sizes());
      moving.assign(moving.read() * momentum + seen * (1 - momentum));
    }
  }
  // In this form, a convolution before it takes in the scale and the shift.
  Output scale = inverseDeviation(call, moments.variance);
  if (std::optional<Output> gamma = weightAlong(call, "gamma", x, axes))
    scale = scale * *gamma;
  Output shift = -moments.mean * scale;
  if (std::optional<Output> beta = weightAlong(call, "beta", x, axes))
    shift = shift + *beta;
  return cast(x * scale + shift, call.dtype());
}

Value layerNormalization(Call &call) {
  Output x = widened(call.input());
  Shape axes = axesIn(call, x);
  auto [mean, variance] = momentsOf(x, axes);
  Output centered = call.config["rms_scaling"].flag() ? x : x - mean;
  return scaledAndShifted(call, centered * inverseDeviation(call, variance),
                          axes);
}

Value rmsNormalization(Call &call) {
  Output x = widened(call.input());
  Shape axes = axesIn(call, x);
  Output squares = call.ops.Mean(call.ops.Square(x), axes, {.keep_dims = true});
  return scaledAndShifted(call, x * inverseDeviation(call, squares), axes);
}

Value groupNormalization(Call &call) {
  Output x = widened(call.input());
  int64_t axis = axisOf(x, call.config["axis"].integer(-1)),
          channels = knownSize(x, axis),
          groups = call.config["groups"].integer();
  groups = groups == -1 ? channels : groups;
  if (groups < 1 || channels % groups)
    throw call.config["groups"].error("which does not divide its channels");
  Outputs sizes = sizesOf(x), split = sizes;
  split[axis] = size(x, channels / groups);
  split.insert(split.begin() + axis, size(x, groups));
  Output grouped = reshape(x, split);
  auto [mean, variance] =
      momentsOf(grouped, otherAxes(grouped, {0, axis}),
                call.isKeras3() ? std::nullopt : call.mask());
  return scaledAndShifted(
      call, reshape((grouped - mean) * inverseDeviation(call, variance), sizes),
      {axis});
}

Value unitNormalization(Call &call) {
  Output x = widened(call.input());
  return cast(l2Normalize(x, axesIn(call, x), call.isKeras3() ? 1e-24 : 1e-12),
              call.dtype());
}

void declareAffine(Declaration &layer) {
  bool isRms = layer.config["rms_scaling"].flag();
  if (layer.config["scale"].flag(true) || isRms)
    layer.weight("gamma");
  if (layer.config["center"].flag(true) && !isRms)
    layer.weight("beta");
}

void declareBatch(Declaration &layer) {
  if (layer.config["renorm"].flag())
    layer.refuse("BatchNormalization with renorm");
  declareAffine(layer);
  layer.statistic("moving_mean");
  layer.statistic("moving_variance");
}

} // namespace

void addNormalizationLayers(Kinds &kinds) {
  for (const char *name : {"BatchNormalization", "BatchNormalizationV1",
                           "BatchNormalizationV2", "SyncBatchNormalization"})
    kinds[name] = {batchNormalization, declareBatch, true, false};
  kinds["LayerNormalization"] = {layerNormalization, declareAffine, true,
                                 false};
  kinds["GroupNormalization"] = {groupNormalization, declareAffine, true,
                                 false};
  kinds["RMSNormalization"] = {
      rmsNormalization, [](Declaration &layer) { layer.weight("gamma"); }};
  kinds["UnitNormalization"] = {unitNormalization, {}, true};
}

} // namespace kiln::keras
