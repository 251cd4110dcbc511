#include "lib/Api/Keras/Windows.h"

#include "lib/Api/Keras/Tensors.h"

namespace kiln::keras {

Layout::Layout(const Config &config) {
  std::string format = config["data_format"].text("channels_last");
  channelsFirst = format == "channels_first";
  if (!channelsFirst && format != "channels_last")
    throw config["data_format"].unsupported();
}

Output Layout::enter(const Output &x, int batch) const {
  return channelsFirst ? moveAxis(x, batch, -1) : x;
}

Output Layout::leave(const Output &x, int batch) const {
  return channelsFirst ? moveAxis(x, -1, batch) : x;
}

Window::Window(const Config &config, size_t rank)
    : strides((config["strides"] || config["pool_size"]).sizes(rank)),
      dilations(config["dilation_rate"].sizes(rank)),
      padding(llvm::StringRef(config["padding"].text("valid")).upper()) {
  if (padding != "SAME" && padding != "VALID" &&
      (padding != "CAUSAL" || rank != 1))
    throw config["padding"].unsupported();
}

Shape Window::padded(Shape values) const {
  values.insert(values.begin(), rank() == 1 ? 2 : 1, 1);
  values.push_back(1);
  return values;
}

Output Window::planar(const Output &x,
                      llvm::function_ref<Output(const Output &)> op) const {
  Ops ops(x);
  return rank() == 1
             ? ops.Squeeze(op(ops.ExpandDims(x, 1)), {.squeeze_dims = Shape{1}})
             : op(x);
}

Output Window::convolve(const Output &x, const Output &kernel,
                        bool isDepthwise) const {
  Ops ops(x);
  if (padding == "CAUSAL") {
    Window valid = *this;
    valid.padding = "VALID";
    int64_t reach = dilations[0] * (knownSize(kernel, 0) - 1);
    return valid.convolve(ops.Pad(x, {{0, 0}, {reach, 0}, {0, 0}}), kernel,
                          isDepthwise);
  }
  if (rank() == 3)
    return ops.Conv3D(x, kernel, padded(strides), padding,
                      {.dilations = padded(dilations)});
  Output filter = rank() == 1 ? ops.ExpandDims(kernel, 0) : kernel;
  return planar(x, [&](const Output &image) {
    if (!isDepthwise)
      return ops.Conv2D(image, filter, padded(strides), padding,
                        {.dilations = padded(dilations)});
    // The op takes only equal strides.
    return ops.DepthwiseConv2dNative(image, filter,
                                     {1, strides.front(), strides.back(), 1},
                                     padding, {.dilations = padded(dilations)});
  });
}

void addByRank(Kinds &kinds, const std::string &name, size_t highest,
               const std::function<Value(Call &, size_t)> &apply, Kind kind,
               const std::string &suffix) {
  for (size_t rank = 1; rank <= highest; ++rank) {
    kind.apply = [apply, rank](Call &call) { return apply(call, rank); };
    kinds[name + std::to_string(rank) + "D" + suffix] = kind;
  }
}

} // namespace kiln::keras
