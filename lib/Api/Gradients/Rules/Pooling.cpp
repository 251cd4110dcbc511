// Pooling and resizing.

#include "lib/Api/Gradients/RuleBuilder.h"

#include <cmath>

namespace kiln::gradients {
namespace {

Output pool(const Backward &b, const std::string &type,
            const std::vector<Output> &inputs) {
  return applyLike(b, type, inputs,
                   {"ksize", "strides", "padding", "explicit_paddings",
                    "data_format", "include_batch_in_index"});
}

/// `MaxPoolGrad` scatters to the greatest elements, so its gradient gathers
/// from them. The op that finds them has no data format or explicit padding.
Output gatherGreatest(const Backward &b) {
  Output x = b.input(0), g = b.grad();
  auto padding = b.attr<std::string>("padding", "");
  if (padding == "EXPLICIT") {
    auto amounts = b.attr<Shape>("explicit_paddings", {});
    Output paddings = b.ops.constant({4, 2}, amounts);
    x = b.ops.PadV2(x, paddings, number(b.ops, -HUGE_VAL, x));
    g = b.ops.Pad(g, paddings);
    padding = "VALID";
  }
  Integers size = b.attr<Shape>("ksize", {}),
           strides = b.attr<Shape>("strides", {});
  bool isPlanar = b.attr<std::string>("data_format", "") == "NCHW";
  if (isPlanar) {
    Integers order{0, 2, 3, 1};
    x = b.ops.Transpose(x, order.vector(b.ops));
    g = b.ops.Transpose(g, order.vector(b.ops));
    size = size[order];
    strides = strides[order];
  }
  Output places =
      b.ops
          .MaxPoolWithArgmax(x, *size.known(), *strides.known(), padding,
                             {.include_batch_in_index = true})
          .argmax;
  Output chosen = b.ops.Gather(reshape(b.ops, g, -1), places);
  return isPlanar ? b.ops.Transpose(chosen, Integers{0, 3, 1, 2}.vector(b.ops))
                  : chosen;
}

void addPools(Rules &rules) {
  for (std::string type : {"AvgPool", "AvgPool3D"}) {
    rules[type] = byInput([=](const Backward &b) {
      return pool(b, type + "Grad",
                  {shapeOf(b.input(0)).vector(b.ops), b.grad()});
    });
    rules[type + "Grad"] = byInput(
        nullptr, [=](const Backward &b) { return pool(b, type, {b.grad()}); });
  }
  rules["MaxPool"] = rules["MaxPool3D"] = byInput([](const Backward &b) {
    return pool(b, b.op.type() + "Grad", {b.input(0), b.output(), b.grad()});
  });
  rules["MaxPoolGrad"] = byInput(nullptr, nullptr, gatherGreatest);
  rules["MaxPoolV2"] = byInput([](const Backward &b) {
    return pool(b, "MaxPoolGradV2",
                {b.input(0), b.output(), b.grad(), b.input(1), b.input(2)});
  });
  rules["MaxPoolWithArgmax"] = byInput([](const Backward &b) {
    return pool(b, "MaxPoolGradWithArgmax",
                {b.input(0), b.grad(), b.output(1)});
  });
  rules["FractionalAvgPool"] = byInput([](const Backward &b) {
    Output shape = b.ops.Shape(b.input(0), {.out_type = DType::Int64});
    return applyLike(b, "FractionalAvgPoolGrad",
                     {shape, b.grad(), b.output(1), b.output(2)},
                     {"overlapping"});
  });
  rules["FractionalMaxPool"] = byInput([](const Backward &b) {
    return applyLike(
        b, "FractionalMaxPoolGrad",
        {b.input(0), b.output(), b.grad(), b.output(1), b.output(2)},
        {"overlapping"});
  });
  auto ofDilation = [](const char *type) {
    return [=](const Backward &b) {
      return applyLike(b, type, {b.input(0), b.input(1), b.grad()},
                       {"strides", "rates", "padding"});
    };
  };
  rules["Dilation2D"] = byInput(ofDilation("Dilation2DBackpropInput"),
                                ofDilation("Dilation2DBackpropFilter"));
}

Output resize(const Backward &b, const std::string &type,
              const std::vector<Output> &inputs) {
  return applyLike(
      b, type, inputs,
      {"align_corners", "half_pixel_centers", "kernel_type", "antialias"});
}

/// The height and width of input 0.
Output imageSize(const Backward &b) {
  return shapeOf(b.input(0)).before(3).from(1).vector(b.ops);
}

void addResizes(Rules &rules) {
  for (std::string type :
       {"ResizeBilinear", "ResizeBicubic", "ScaleAndTranslate"}) {
    // The op and its gradient op differ only in their first two inputs.
    auto applyTo = [](const Backward &b, const std::string &type,
                      const Output &second) {
      std::vector<Output> inputs{b.grad(), second};
      inputs.insert(inputs.end(), b.inputs.begin() + 2, b.inputs.end());
      return resize(b, type, inputs);
    };
    rules[type] = byInput([=](const Backward &b) {
      return applyTo(b, type + "Grad", b.input(0));
    });
    rules[type + "Grad"] = byInput(
        [=](const Backward &b) { return applyTo(b, type, imageSize(b)); });
  }
  rules["ResizeNearestNeighbor"] = byInput([](const Backward &b) {
    return resize(b, "ResizeNearestNeighborGrad", {b.grad(), imageSize(b)});
  });
  rules["ResizeNearestNeighborGrad"] = byInput([](const Backward &b) {
    return resize(b, "ResizeNearestNeighbor", {b.grad(), imageSize(b)});
  });
}

} // namespace

void addPoolingRules(Rules &rules) {
  addPools(rules);
  addResizes(rules);
}

} // namespace kiln::gradients
