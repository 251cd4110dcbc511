// Operations that compute.

#include "lib/Api/Keras/Activations.h"
#include "lib/Api/Keras/Operations.h"
#include "lib/Api/Keras/Tensors.h"

#include <numeric>

namespace kiln::keras {
namespace {

Output build(const char *type, const Outputs &inputs) {
  OperationBuilder builder = Ops(inputs.front()).opBuilder(type);
  for (const Output &input : inputs)
    builder.addInput(input);
  return builder.build().output(0);
}

Outputs pair(const Call &call) {
  return promoted(call, {call.argument(0, {"x", "x1", "a", "value"}),
                         call.argument(1, {"y", "x2", "b", "bias"})});
}

/// By default, all of them.
Shape axesIn(const Call &call, const Output &x) {
  if (Config given = call.argument(1, {"axis"}).constant)
    return given.integers();
  if (!call.argument(1, {"axis"}).isNull())
    throw Error(Code::Unimplemented, "its axis must be a constant");
  Shape all(rankOf(x));
  std::iota(all.begin(), all.end(), 0);
  return all;
}

double number(const Call &call, std::initializer_list<const char *> names,
              double otherwise) {
  return call.argument(1, names).constant.number(otherwise);
}

void addUnary(Kinds &kinds) {
  using Op = std::pair<const char *, const char *>;
  for (auto [name, type] : {Op("abs", "Abs"),
                            {"absolute", "Abs"},
                            {"negative", "Neg"},
                            {"square", "Square"},
                            {"sign", "Sign"},
                            {"identity", "Identity"},
                            {"copy", "Identity"},
                            {"stop_gradient", "StopGradient"},
                            {"zeros_like", "ZerosLike"},
                            {"ones_like", "OnesLike"}})
    addOperation(kinds, {name}, [type](const Call &call) {
      Output y = build(type, {subject(call)});
      Config dtype = call.argument(1, {"dtype"}).constant;
      return dtype.isText() ? cast(y, dtype.dtype()) : y;
    });
  for (auto [name, type] : {Op("acos", "Acos"),
                            {"arccos", "Acos"},
                            {"asin", "Asin"},
                            {"arcsin", "Asin"},
                            {"atan", "Atan"},
                            {"arctan", "Atan"},
                            {"arcsinh", "Asinh"},
                            {"arctanh", "Atanh"},
                            {"ceil", "Ceil"},
                            {"cos", "Cos"},
                            {"cosh", "Cosh"},
                            {"erf", "Erf"},
                            {"exp", "Exp"},
                            {"expm1", "Expm1"},
                            {"floor", "Floor"},
                            {"is_finite", "IsFinite"},
                            {"isfinite", "IsFinite"},
                            {"is_nan", "IsNan"},
                            {"isnan", "IsNan"},
                            {"log", "Log"},
                            {"log1p", "Log1p"},
                            {"reciprocal", "Reciprocal"},
                            {"rsqrt", "Rsqrt"},
                            {"sin", "Sin"},
                            {"sinh", "Sinh"},
                            {"sqrt", "Sqrt"},
                            {"tan", "Tan"}})
    addOperation(kinds, {name}, [type](const Call &call) {
      return build(type, {inexact(subject(call))});
    });
  addOperation(kinds, {"logical_not"}, [](const Call &call) {
    return ~cast(subject(call), DType::Bool);
  });
  addOperation(kinds, {"round"}, [](const Call &call) {
    double scale = std::pow(10, number(call, {"decimals"}, 0));
    Output x = subject(call);
    return scale == 1 ? call.ops.Round(x) : call.ops.Round(x * scale) / scale;
  });
  addOperation(kinds, {"cast"}, [](const Call &call) {
    return cast(subject(call), call.argument(1, {"dtype"}).constant.dtype());
  });
}

void addActivations(Kinds &kinds) {
  for (const char *name : {"hard_sigmoid", "hard_silu", "hard_tanh",
                           "log_sigmoid", "relu", "relu6", "selu", "sigmoid",
                           "silu", "softplus", "softsign", "swish", "tanh"})
    addOperation(kinds, {name}, [name](const Call &call) {
      return activate(name, subject(call), call.run.version);
    });
  addOperation(kinds, {"elu"}, [](const Call &call) {
    return elu(subject(call), number(call, {"alpha"}, 1));
  });
  addOperation(kinds, {"gelu"}, [](const Call &call) {
    return gelu(
        subject(call),
        call.argument(1, {"approximate"}).constant.flag(call.isKeras3()));
  });
  addOperation(kinds, {"leaky_relu"}, [](const Call &call) {
    return call.ops.LeakyRelu(
        subject(call), {.alpha = static_cast<float>(
                            number(call, {"negative_slope", "alpha"}, 0.2))});
  });
  addOperation(kinds, {"softmax"}, [](const Call &call) {
    return softmax(subject(call),
                   {call.argument(1, {"axis"}).constant.integer(-1)});
  });
  addOperation(kinds, {"log_softmax"}, [](const Call &call) {
    int64_t axis = call.argument(1, {"axis"}).constant.integer(-1);
    return moveAxis(call.ops.LogSoftmax(moveAxis(subject(call), axis, -1)), -1,
                    axis);
  });
  addOperation(kinds, {"l2_normalize"}, [](const Call &call) {
    Output x = subject(call);
    return l2Normalize(x, axesIn(call, x),
                       call.keyword("epsilon").constant.number(1e-12));
  });
  addOperation(kinds, {"normalize"}, [](const Call &call) {
    if (Config order = call.keyword("order").constant; order.integer(2) != 2)
      throw order.unsupported();
    Output x = subject(call);
    return l2Normalize(
        x, axesIn(call, x),
        std::pow(call.keyword("epsilon").constant.number(1e-7), 2));
  });
}

void addBinary(Kinds &kinds) {
  using Op = std::pair<const char *, const char *>;
  for (auto [name, type] : {Op("add", "AddV2"),
                            {"bias_add", "AddV2"},
                            {"subtract", "Sub"},
                            {"multiply", "Mul"},
                            {"pow", "Pow"},
                            {"power", "Pow"},
                            {"maximum", "Maximum"},
                            {"minimum", "Minimum"},
                            {"mod", "FloorMod"},
                            {"floormod", "FloorMod"},
                            {"floor_div", "FloorDiv"},
                            {"floordiv", "FloorDiv"},
                            {"floor_divide", "FloorDiv"},
                            {"divide_no_nan", "DivNoNan"},
                            {"squared_difference", "SquaredDifference"},
                            {"atan2", "Atan2"},
                            {"arctan2", "Atan2"},
                            {"equal", "Equal"},
                            {"eq", "Equal"},
                            {"not_equal", "NotEqual"},
                            {"ne", "NotEqual"},
                            {"less", "Less"},
                            {"less_equal", "LessEqual"},
                            {"greater", "Greater"},
                            {"greater_equal", "GreaterEqual"}})
    addOperation(kinds, {name},
                 [type](const Call &call) { return build(type, pair(call)); });
  for (auto [name, type] : {Op("logical_and", "LogicalAnd"),
                            {"logical_or", "LogicalOr"},
                            {"logical_xor", "NotEqual"}})
    addOperation(kinds, {name}, [type](const Call &call) {
      Outputs x = pair(call);
      return build(type, {cast(x[0], DType::Bool), cast(x[1], DType::Bool)});
    });
  addOperation(kinds, {"divide", "true_divide", "truediv", "realdiv"},
               [](const Call &call) {
                 Outputs x = pair(call);
                 return call.isKeras3() ? inexact(x[0]) / inexact(x[1])
                                        : x[0] / x[1];
               });
  addOperation(kinds, {"matmul"}, [](const Call &call) {
    Outputs x = pair(call);
    bool isVector = rankOf(x[1]) == 1;
    Output product = call.ops.BatchMatMulV2(
        x[0], isVector ? call.ops.ExpandDims(x[1], 1) : x[1],
        {.adj_x = call.keyword("transpose_a").constant.flag(),
         .adj_y = call.keyword("transpose_b").constant.flag()});
    return isVector ? call.ops.Squeeze(product, {.squeeze_dims = Shape{-1}})
                    : product;
  });
  addOperation(kinds, {"einsum"}, [](const Call &call) {
    if (!call.isKeras3())
      throw Error(Code::Unimplemented, "tf.einsum is not supported");
    return call.ops.Einsum(promoted(call, call.arguments),
                           call.keyword("subscripts").constant.text());
  });
  addOperation(kinds, {"clip", "clip_by_value"}, [](const Call &call) {
    Outputs x = promoted(call, {subject(call),
                                call.argument(1, {"x_min", "clip_value_min"}),
                                call.argument(2, {"x_max", "clip_value_max"})});
    return call.ops.Minimum(call.ops.Maximum(x[0], x[1]), x[2]);
  });
  addOperation(kinds, {"where"}, [](const Call &call) {
    Outputs x = promoted(
        call, {call.argument(1, {"x1", "x"}), call.argument(2, {"x2", "y"})});
    return call.ops.SelectV2(
        tensorOf(call, call.argument(0, {"condition"}), DType::Bool), x[0],
        x[1]);
  });
}

Output reduce(const char *type, const Output &x, const Shape &axes,
              bool keeps) {
  Ops ops(x);
  return ops.opBuilder(type)
      .addInput(x)
      .addInput(ops.constant({std::ssize(axes)}, axes))
      .setAttr("keep_dims", keeps)
      .build()
      .output(0);
}

void addReduction(
    Kinds &kinds, std::initializer_list<const char *> names,
    const std::function<Output(const Output &, const Shape &, bool)> &apply) {
  addOperation(kinds, names, [apply](const Call &call) {
    Output x = subject(call);
    return apply(x, axesIn(call, x),
                 call.argument(2, {"keepdims", "keep_dims"}).constant.flag());
  });
}

void addReductions(Kinds &kinds) {
  using X = const Output &;
  using Axes = const Shape &;
  auto plain = [](const char *type) {
    return [type](X x, Axes axes, bool keeps) {
      return reduce(type, x.dtype() == DType::Bool ? cast(x, DType::Int32) : x,
                    axes, keeps);
    };
  };
  auto logical = [](const char *type) {
    return [type](X x, Axes axes, bool keeps) {
      return reduce(type, cast(x, DType::Bool), axes, keeps);
    };
  };
  auto variance = [](X given, Axes axes, bool keeps) {
    Output x = inexact(given);
    return reduce("Mean",
                  Ops(x).SquaredDifference(x, reduce("Mean", x, axes, true)),
                  axes, keeps);
  };
  addReduction(kinds, {"sum", "reduce_sum"}, plain("Sum"));
  addReduction(kinds, {"prod", "reduce_prod"}, plain("Prod"));
  addReduction(kinds, {"max", "amax", "reduce_max"}, plain("Max"));
  addReduction(kinds, {"min", "amin", "reduce_min"}, plain("Min"));
  addReduction(kinds, {"reduce_mean"}, plain("Mean"));
  addReduction(kinds, {"mean"}, [](X x, Axes axes, bool keeps) {
    return reduce("Mean", inexact(x), axes, keeps);
  });
  addReduction(kinds, {"any", "reduce_any"}, logical("Any"));
  addReduction(kinds, {"all", "reduce_all"}, logical("All"));
  addReduction(kinds, {"var", "reduce_variance"}, variance);
  addReduction(kinds, {"std", "reduce_std"}, [=](X x, Axes axes, bool keeps) {
    return Ops(x).Sqrt(variance(x, axes, keeps));
  });

  for (bool isMax : {false, true})
    addOperation(kinds, {isMax ? "argmax" : "argmin"},
                 [isMax](const Call &call) {
                   Config axis = call.argument(1, {"axis"}).constant,
                          wanted = call.keyword("output_type").constant;
                   Output x = axis || !call.isKeras3()
                                  ? subject(call)
                                  : call.ops.Reshape(subject(call), {-1});
                   Output place = isMax ? call.ops.ArgMax(x, axis.integer(0))
                                        : call.ops.ArgMin(x, axis.integer(0));
                   if (axis && call.keyword("keepdims").constant.flag())
                     place = call.ops.ExpandDims(place, axis.integer());
                   return cast(place, wanted            ? wanted.dtype()
                                      : call.isKeras3() ? DType::Int32
                                                        : DType::Int64);
                 });
  addOperation(kinds, {"cumsum"}, [](const Call &call) {
    Config axis = call.argument(1, {"axis"}).constant;
    return call.ops.Cumsum(
        axis || !call.isKeras3() ? subject(call)
                                 : call.ops.Reshape(subject(call), {-1}),
        axis.integer(0),
        {.exclusive = call.keyword("exclusive").constant.flag(),
         .reverse = call.keyword("reverse").constant.flag()});
  });
}

} // namespace

void addMathLayers(Kinds &kinds) {
  addUnary(kinds);
  addActivations(kinds);
  addBinary(kinds);
  addReductions(kinds);
}

} // namespace kiln::keras
