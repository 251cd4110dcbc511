// A convolution and its two gradient ops are each linear in both their tensors,
// so the three are each other's gradients.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

struct Convolution {
  Output apply(const Backward &b, const Output &image,
               const Output &filter) const {
    return build(b, type, {image, filter});
  }
  Output toImage(const Backward &b, const Output &image, const Output &filter,
                 const Output &result) const {
    return build(b, forImage, {shapeOf(image).vector(b.ops), filter, result});
  }
  Output toFilter(const Backward &b, const Output &image, const Output &filter,
                  const Output &result) const {
    return build(b, forFilter, {image, shapeOf(filter).vector(b.ops), result});
  }
  static Output build(const Backward &b, const char *type,
                      const std::vector<Output> &inputs) {
    return applyLike(b, type, inputs,
                     {"strides", "padding", "explicit_paddings", "data_format",
                      "dilations"});
  }

  const char *type, *forImage, *forFilter;
};

constexpr Convolution kPlanar{"Conv2D", "Conv2DBackpropInput",
                              "Conv2DBackpropFilter"};
constexpr Convolution kVolume{"Conv3D", "Conv3DBackpropInputV2",
                              "Conv3DBackpropFilterV2"};
constexpr Convolution kDepthwise{"DepthwiseConv2dNative",
                                 "DepthwiseConv2dNativeBackpropInput",
                                 "DepthwiseConv2dNativeBackpropFilter"};

void addConvolution(Rules &rules, const Convolution &c) {
  rules[c.type] = byInput(
      [=](const Backward &b) {
        return c.toImage(b, b.input(0), b.input(1), b.grad());
      },
      [=](const Backward &b) {
        return c.toFilter(b, b.input(0), b.input(1), b.grad());
      });
  rules[c.forImage] = byInput(
      nullptr,
      [=](const Backward &b) {
        return c.toFilter(b, b.grad(), b.input(1), b.input(2));
      },
      [=](const Backward &b) { return c.apply(b, b.grad(), b.input(1)); });
  rules[c.forFilter] = byInput(
      [=](const Backward &b) {
        return c.toImage(b, b.input(0), b.grad(), b.input(2));
      },
      nullptr,
      [=](const Backward &b) { return c.apply(b, b.input(0), b.grad()); });
}

/// `Conv` is `Conv2D` or `Conv3D`, once its batch axes are merged.
Gradients generalConvolution(const Backward &b) {
  int64_t rank = std::ssize(b.attr<Shape>("strides", {}));
  if (rank != 4 &&
      (rank != 5 || b.attr<std::string>("padding", "") == "EXPLICIT"))
    throw Error(Code::Unimplemented,
                "it needs two spatial axes, or three without explicit padding");
  std::map<std::string, AttrValue> attrs = b.attrs;
  std::string space = rank == 4 ? "HW" : "DHW";
  attrs["data_format"] =
      b.attr<std::string>("data_format", "") == "CHANNELS_FIRST"
          ? "NC" + space
          : "N" + space + "C";
  for (const char *list : {"dilations", "explicit_paddings"})
    if (b.attr<Shape>(list, {}).empty())
      attrs.erase(list);
  Backward merged{b.ops, b.op, attrs, b.inputs, b.upstream, b.wanted};

  auto merge = [&](const Output &x, const Integers &shape) {
    return reshape(b.ops, x,
                   {shape.before(1 - rank).product(), shape.from(1 - rank)});
  };
  Integers shape = shapeOf(b.input(0));
  Output image = merge(b.input(0), shape),
         result = merge(b.grad(), shapeOf(b.output()));
  const Convolution &c = rank == 4 ? kPlanar : kVolume;
  return byInput(
      [&](const Backward &) {
        return reshape(b.ops, c.toImage(merged, image, b.input(1), result),
                       shape);
      },
      [&](const Backward &) {
        return c.toFilter(merged, image, b.input(1), result);
      })(b);
}

/// The patches of the elements' numbers say where each came from. Padding gives
/// -1, which a segment sum drops.
Output patches(const Backward &b) {
  Integers shape = shapeOf(b.input(0));
  Output sources = applyLike(b, b.op.type(), {offsets(b.ops, shape) + 1},
                             {"ksizes", "strides", "rates", "padding"}) -
                   1;
  return reshape(b.ops,
                 b.ops.UnsortedSegmentSum(b.grad(), sources,
                                          shape.product().scalar(b.ops)),
                 shape);
}

} // namespace

void addConvolutionRules(Rules &rules) {
  for (const Convolution &convolution : {kPlanar, kVolume, kDepthwise})
    addConvolution(rules, convolution);
  rules["Conv"] = generalConvolution;
  rules["ExtractImagePatches"] = rules["ExtractVolumePatches"] =
      byInput(patches);
}

} // namespace kiln::gradients
