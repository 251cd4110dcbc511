#include "lib/Api/Keras/Tensors.h"
#include "lib/Api/Keras/Windows.h"

namespace kiln::keras {
namespace {

using Product = Output (*)(const Call &, const Window &, const Output &);

Output plain(const Call &call, const Window &window, const Output &x) {
  return window.convolve(x, call.weight("kernel"));
}

Output depthwise(const Call &call, const Window &window, const Output &x) {
  return window.convolve(x, call.weight("kernel"), /*isDepthwise=*/true);
}

Output separable(const Call &call, const Window &window, const Output &x) {
  return Window(window.rank())
      .convolve(window.convolve(x, call.weight("depthwise_kernel"),
                                /*isDepthwise=*/true),
                call.weight("pointwise_kernel"));
}

Output transposed(const Call &call, const Window &window, const Output &x) {
  const Ops &ops = call.ops;
  Output kernel = call.weight("kernel");
  expectRank(x, std::ssize(window.strides) + 2);
  Config extra = call.config["output_padding"];
  Outputs sizes = sizesOf(x);
  for (auto [axis, stride] : llvm::enumerate(window.strides)) {
    int64_t reach = (knownSize(kernel, axis) - 1) * window.dilations[axis] + 1;
    bool isValid = window.padding == "VALID";
    int64_t last =
        !extra ? (isValid ? std::max(reach, stride) : stride)
               : (isValid ? reach : reach % 2) +
                     (extra.isList() ? extra.at(axis) : extra).integer();
    sizes[axis + 1] = (sizes[axis + 1] - 1) * stride + last;
  }
  sizes.back() = size(x, knownSize(kernel, -2));
  Shape strides = window.padded(window.strides),
        dilations = window.padded(window.dilations);
  if (window.rank() == 3)
    return ops.Conv3DBackpropInputV2(ops.Pack(sizes), kernel, x, strides,
                                     window.padding, {.dilations = dilations});
  if (window.rank() == 1) {
    sizes.insert(sizes.begin() + 1, size(x, 1));
    kernel = ops.ExpandDims(kernel, 0);
  }
  return window.planar(x, [&](const Output &image) {
    return ops.Conv2DBackpropInput(ops.Pack(sizes), kernel, image, strides,
                                   window.padding, {.dilations = dilations});
  });
}

auto convolution(Product product) {
  return [product](Call &call, size_t rank) -> Value {
    Layout layout(call.config);
    Output y =
        product(call, Window(call.config, rank), layout.enter(call.floats()));
    return call.activated(layout.leave(call.biased(y)));
  };
}

/// The kernel has a matrix for each position.
Value locallyConnected(Call &call, size_t rank) {
  if (call.config["implementation"].integer(1) != 1)
    throw call.config["implementation"].unsupported();
  const Ops &ops = call.ops;
  Layout layout(call.config);
  Window window(call.config, rank);
  Output x = layout.enter(call.floats()), kernel = call.weight("kernel");
  Shape extent = call.config["kernel_size"].sizes(rank);
  Output patches = window.planar(x, [&](const Output &image) {
    return ops.ExtractImagePatches(image, window.padded(extent),
                                   window.padded(window.strides), {1, 1, 1, 1},
                                   "VALID");
  });
  int64_t positions = knownSize(kernel, 0), filters = knownSize(kernel, 2);
  // A matrix's rows are in the order of the layer's own layout.
  if (layout.channelsFirst)
    kernel =
        ops.Reshape(moveAxis(ops.Reshape(kernel, {positions, knownSize(x, -1),
                                                  -1, filters}),
                             1, 2),
                    knownSizes(kernel));
  Outputs sizes = sizesOf(patches);
  Output y = ops.Einsum(
      {reshape(patches, {sizes[0], size(x, positions), sizes.back()}), kernel},
      "bpk,pkf->bpf");
  sizes.back() = size(x, filters);
  y = layout.leave(reshape(y, sizes));
  // Keras reshapes the bias to that layout, and does not transpose it.
  if (std::optional<Output> bias = call.findWeight("bias"))
    y = y + ops.Reshape(*bias, ops.Shape(y)[Range{1}]);
  return call.activated(y);
}

Kind withKernels(const std::vector<std::string> &roles) {
  return {.declare = [roles](Declaration &layer) {
    for (const std::string &role : roles)
      layer.weight(role);
    layer.bias();
    layer.activation();
  }};
}

} // namespace

void addConvolutionLayers(Kinds &kinds) {
  Kind one = withKernels({"kernel"});
  addByRank(kinds, "Conv", 3, convolution(plain), one);
  addByRank(kinds, "Conv", 3, convolution(transposed), one, "Transpose");
  addByRank(kinds, "DepthwiseConv", 2, convolution(depthwise), one);
  addByRank(kinds, "SeparableConv", 2, convolution(separable),
            withKernels({"depthwise_kernel", "pointwise_kernel"}));
  addByRank(kinds, "LocallyConnected", 2, locallyConnected, one);
}

} // namespace kiln::keras
