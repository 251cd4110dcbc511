#include "kiln/TensorFiles.h"
#include "lib/Api/Keras/Tensors.h"
#include "lib/Api/Keras/Windows.h"

namespace kiln::keras {
namespace {

Output constant(const Call &call, const char *key) {
  return cast(call.ops.Const(call.config[key].tensor()), call.dtype());
}

Value rescaling(Call &call) {
  return {call.floats() * constant(call, "scale") + constant(call, "offset"),
          call.isKeras3() ? call.mask() : std::nullopt};
}

Value normalization(Call &call) {
  Output x = call.floats();
  Shape axes = call.config["axis"] ? call.config["axis"].integers() : Shape();
  auto statistic = [&](const char *role) {
    Output given =
        call.declared(role) ? call.weight(role) : constant(call, role);
    return elementCount(knownSizes(given)) == 1 ? reshape(given, {})
                                                : along(given, x, axes);
  };
  Output mean = statistic("mean"),
         deviation = call.ops.Maximum(call.ops.Sqrt(statistic("variance")),
                                      scalarLike(x, 1e-7));
  return {call.config["invert"].flag() ? mean + x * deviation
                                       : (x - mean) / deviation,
          call.isKeras3() ? call.mask() : std::nullopt};
}

void declareNormalization(Declaration &layer) {
  if (!layer.config["mean"])
    for (const char *role : {"mean", "variance", "count"})
      layer.statistic(role);
}

Output cropCentre(const Output &x, const Output &height, const Output &width) {
  Outputs sizes = sizesOf(x);
  Output top = floorDivide(sizes[1] - height, 2),
         left = floorDivide(sizes[2] - width, 2);
  return Ops(x).Slice(x, {0, top, left, 0}, {-1, height, width, -1});
}

/// The largest part in the middle that has these proportions.
Output cropToRatio(const Output &x, int64_t height, int64_t width) {
  Ops ops(x);
  Outputs sizes = sizesOf(x);
  return cropCentre(
      x, ops.Minimum(sizes[1], floorDivide(sizes[2] * height, width)),
      ops.Minimum(sizes[2], floorDivide(sizes[1] * width, height)));
}

Output images(const Call &call) {
  expectRank(call.input(), 4);
  return Layout(call.config).enter(call.floats());
}

Value resizing(Call &call) {
  if (call.config["pad_to_aspect_ratio"].flag())
    throw call.config["pad_to_aspect_ratio"].unsupported();
  int64_t height = call.config["height"].integer(),
          width = call.config["width"].integer();
  Output x = images(call);
  if (call.config["crop_to_aspect_ratio"].flag())
    x = cropToRatio(x, height, width);
  x = resize(x, call.ops.Pack({size(x, height), size(x, width)}),
             call.config["interpolation"].text("bilinear"),
             call.config["antialias"].flag());
  return Layout(call.config).leave(cast(x, call.dtype()));
}

/// An image that is too small is enlarged.
Value centerCrop(Call &call) {
  int64_t height = call.config["height"].integer(),
          width = call.config["width"].integer();
  Output x = images(call), rows = size(x, height), columns = size(x, width);
  Shape known = knownSizes(x);
  if ((known[1] < 0 || known[1] >= height) &&
      (known[2] < 0 || known[2] >= width))
    x = cropCentre(x, rows, columns);
  else
    x = cast(resize(cropToRatio(x, height, width),
                    call.ops.Pack({rows, columns}), "bilinear"),
             call.dtype());
  return Layout(call.config).leave(x);
}

Output encode(const Call &call, Output ids, int64_t depth) {
  std::string mode = call.config["output_mode"].text();
  if (mode == "one_hot" && rankOf(ids) > 1 && knownSizes(ids).back() == 1)
    ids = call.ops.Squeeze(ids, {.squeeze_dims = Shape{-1}});
  Output hot = call.ops.OneHot(ids, depth, 1.0, 0.0);
  if (call.config["sparse"].flag())
    throw call.config["sparse"].unsupported();
  return cast(mode == "one_hot"                         ? hot
              : mode == "multi_hot" || mode == "binary" ? call.ops.Max(hot, -2)
              : mode == "count"
                  ? call.ops.Sum(hot, -2)
                  : throw call.config["output_mode"].unsupported(),
              call.dtype());
}

Value categoryEncoding(Call &call) {
  if (!call.argument(1, {"count_weights"}).isNull())
    throw Error(Code::Unimplemented, "count_weights is not supported");
  return encode(
      call, cast(call.input(), DType::Int64),
      (call.config["num_tokens"] || call.config["max_tokens"]).integer());
}

Value discretization(Call &call) {
  Tensor bounds = convertInput(
      convertInput(call.config["bin_boundaries"].tensor(), DType::Float64),
      DType::Float32);
  std::span<const float> values = bounds.values<float>();
  Output bins =
      call.ops.Bucketize(call.input(), {values.begin(), values.end()});
  if (call.config["output_mode"].text("int") == "int")
    return call.isSince3(12)
               ? bins
               : cast(bins, call.layer.dtype && !isFloat(*call.layer.dtype)
                                ? *call.layer.dtype
                                : DType::Int64);
  return encode(call, bins, bounds.size() + 1);
}

} // namespace

void addPreprocessingLayers(Kinds &kinds) {
  kinds["Rescaling"] = {rescaling};
  kinds["Normalization"] = {normalization, declareNormalization};
  kinds["Resizing"] = {resizing};
  kinds["CenterCrop"] = {centerCrop};
  kinds["CategoryEncoding"] = {.apply = categoryEncoding, .castsInputs = false};
  kinds["Discretization"] = {.apply = discretization, .castsInputs = false};
}

} // namespace kiln::keras
