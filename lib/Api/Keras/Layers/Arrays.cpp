// Operations that move elements.

#include "lib/Api/Keras/Operations.h"
#include "lib/Api/Keras/Tensors.h"

#include <numeric>

namespace kiln::keras {
namespace {

Output integers(const Call &call, size_t position,
                std::initializer_list<const char *> names) {
  return tensorOf(call, call.argument(position, names), DType::Int32);
}

Output vectorOf(const Call &call, std::initializer_list<const char *> names) {
  return call.ops.Reshape(integers(call, 1, names), {-1});
}

Config axisIn(const Call &call, size_t position = 1) {
  Value axis = call.argument(position, {"axis"});
  if (axis.tensor)
    throw Error(Code::Unimplemented, "its axis must be a constant");
  return axis.constant;
}

Outputs listIn(const Call &call) {
  return promoted(call, call.argument(0, {"xs", "x", "values"}).items);
}

Value listOf(const Outputs &tensors) {
  return std::vector<Value>(tensors.begin(), tensors.end());
}

Subscript subscriptOf(const Value &item) {
  auto position = [](const Value &value) -> std::optional<Operand> {
    if (value.isNull())
      return std::nullopt;
    return value.tensor ? Operand(*value.tensor)
                        : Operand(value.constant.integer());
  };
  if (item.isNull())
    return NewAxis();
  if (!item.constant.isObject()) {
    if (item.tensor)
      expectRank(*item.tensor, 0);
    return *position(item);
  }
  if (item.constant["class_name"].text("") == "__ellipsis__")
    return Ellipsis();
  // An object's items are in the order of their keys.
  const Value &slice = item.constant["config"] ? item.items.at(1) : item;
  if (slice.constant.keys() !=
      std::vector<llvm::StringRef>{"start", "step", "stop"})
    throw item.constant.unsupported();
  return Range{position(slice.items[0]), position(slice.items[2]),
               position(slice.items[1])};
}

Value getItem(const Call &call) {
  Value key = call.argument(1, {"key", "slice_spec"});
  if (key.tensor && key.tensor->dtype() != DType::Bool)
    return call.ops.GatherV2(subject(call), *key.tensor, 0);
  std::vector<Subscript> subscripts;
  for (const Value &item : key.isList ? key.items : std::vector{key})
    subscripts.push_back(subscriptOf(item));
  return slice(subject(call), subscripts);
}

Value transpose(const Call &call) {
  Output x = subject(call);
  Config given = call.argument(1, {"axes", "perm"}).constant;
  Shape order(rankOf(x));
  std::iota(order.rbegin(), order.rend(), 0);
  for (auto [axis, chosen] :
       llvm::zip(order, given ? given.integers() : Shape()))
    axis = axisOf(x, chosen);
  return call.ops.Transpose(x, order);
}

Value swapAxes(const Call &call) {
  Output x = subject(call);
  Shape order(rankOf(x));
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[axisOf(x, call.keyword("axis1").constant.integer())],
            order[axisOf(x, call.keyword("axis2").constant.integer())]);
  return call.ops.Transpose(x, order);
}

/// A list is of the pieces' sizes for TensorFlow, and of the cuts for Keras.
Value split(const Call &call) {
  constexpr int64_t kMaxPieces = 10000;
  Output x = subject(call);
  int64_t axis = axisIn(call, 2).integer(0);
  Config how =
      call.argument(1, {"indices_or_sections", "num_or_size_splits"}).constant;
  if (!how.isList())
    return how.integer() > kMaxPieces
               ? throw how.unsupported()
               : listOf(call.ops.Split(axis, x, how.integer()));
  Shape cuts = how.integers();
  if (!call.isKeras3())
    return listOf(call.ops.SplitV(x, cuts, axis, std::ssize(cuts)));
  Outputs pieces;
  for (size_t i = 0; i <= cuts.size(); ++i)
    pieces.push_back(sliceAlong(x, axis,
                                i == cuts.size()
                                    ? Range{i ? cuts.back() : 0}
                                    : Range{i ? cuts[i - 1] : 0, cuts[i]}));
  return listOf(pieces);
}

Value tile(const Call &call) {
  Output x = subject(call), times = vectorOf(call, {"repeats", "multiples"});
  int64_t missing = rankOf(x) - knownSize(times, 0);
  if (missing > 0)
    times = call.ops.ConcatV2({Shape(missing, 1), times}, 0);
  for (; missing < 0; ++missing)
    x = call.ops.ExpandDims(x, 0);
  return call.ops.Tile(x, times);
}

Value pad(const Call &call) {
  Output x = subject(call);
  Output margins = call.ops.BroadcastTo(
      integers(call, 1, {"pad_width", "paddings"}), {rankOf(x), 2});
  std::string mode =
      llvm::StringRef(call.keyword("mode").constant.text("constant")).upper();
  Value filler = call.keyword("constant_values");
  if (mode != "CONSTANT")
    return call.ops.MirrorPad(x, margins, mode);
  return filler.isNull()
             ? call.ops.Pad(x, margins)
             : call.ops.PadV2(x, margins, tensorOf(call, filler, x.dtype()));
}

Value take(const Call &call) {
  Config axis = axisIn(call, 2);
  Output x = axis || !call.isKeras3() ? subject(call)
                                      : call.ops.Reshape(subject(call), {-1});
  Output places = integers(call, 1, {"indices"});
  if (call.isKeras3())
    places = call.ops.SelectV2(
        places < 0, places + sizesOf(x)[axisOf(x, axis.integer(0))], places);
  int64_t batch = call.keyword("batch_dims").constant.integer(0);
  return call.ops.GatherV2(x, places, axis.integer(batch),
                           {.batch_dims = batch});
}

Value expandDims(const Call &call) {
  Output x = subject(call);
  Shape axes = axisIn(call).integers();
  int64_t rank = rankOf(x) + std::ssize(axes);
  for (int64_t &axis : axes)
    axis += axis < 0 ? rank : 0;
  llvm::sort(axes);
  for (int64_t axis : axes)
    x = call.ops.ExpandDims(x, axis);
  return x;
}

Value oneHot(const Call &call) {
  Config dtype = call.keyword("dtype").constant;
  Output hot =
      call.ops.OneHot(cast(subject(call), DType::Int64),
                      integers(call, 1, {"num_classes", "depth"}), 1.0, 0.0,
                      {.axis = call.keyword("axis").constant.integer(-1)});
  return dtype.isText() ? cast(hot, dtype.dtype()) : hot;
}

} // namespace

void addArraysLayers(Kinds &kinds) {
  using C = const Call &;
  addOperation(kinds, {"get_item", "getitem"}, getItem);
  addOperation(kinds, {"transpose"}, transpose);
  addOperation(kinds, {"swapaxes"}, swapAxes);
  addOperation(kinds, {"split"}, split);
  addOperation(kinds, {"tile"}, tile);
  addOperation(kinds, {"pad"}, pad);
  addOperation(kinds, {"take", "gather"}, take);
  addOperation(kinds, {"expand_dims"}, expandDims);
  addOperation(kinds, {"one_hot"}, oneHot);
  addOperation(kinds, {"shape"}, [](C call) {
    Config wanted = call.keyword("out_type").constant;
    return cast(call.ops.Shape(subject(call)),
                wanted ? wanted.dtype() : DType::Int32);
  });
  addOperation(kinds, {"reshape"}, [](C call) {
    return call.ops.Reshape(subject(call),
                            vectorOf(call, {"newshape", "shape"}));
  });
  addOperation(kinds, {"broadcast_to"}, [](C call) {
    return call.ops.BroadcastTo(subject(call), vectorOf(call, {"shape"}));
  });
  addOperation(kinds, {"squeeze"}, [](C call) {
    return call.ops.Squeeze(
        subject(call),
        {.squeeze_dims = axisIn(call) ? axisIn(call).integers() : Shape()});
  });
  addOperation(kinds, {"concatenate", "concat"}, [](C call) {
    Outputs parts = listIn(call);
    int64_t axis = axisIn(call).integer(0);
    return parts.size() == 1 ? parts.front() : call.ops.ConcatV2(parts, axis);
  });
  addOperation(kinds, {"stack"}, [](C call) {
    return call.ops.Pack(listIn(call), {.axis = axisIn(call).integer(0)});
  });
  addOperation(kinds, {"add_n"},
               [](C call) { return call.ops.AddN(listIn(call)); });
  addOperation(kinds, {"unstack"}, [](C call) {
    int64_t axis = call.keyword("axis").constant.integer(0);
    return listOf(call.ops.Unpack(
        subject(call),
        call.keyword("num").constant.integer(knownSize(subject(call), axis)),
        {.axis = axis}));
  });
  addOperation(kinds, {"moveaxis"}, [](C call) {
    return moveAxis(subject(call), call.keyword("source").constant.integer(),
                    call.keyword("destination").constant.integer());
  });
  addOperation(kinds, {"flip", "reverse"}, [](C call) {
    return call.ops.ReverseV2(subject(call), axisIn(call).integers());
  });
  addOperation(kinds, {"repeat"}, [](C call) {
    return repeat(subject(call),
                  call.argument(1, {"repeats"}).constant.integer(),
                  axisIn(call, 2).integer());
  });
  addOperation(kinds, {"depth_to_space"}, [](C call) {
    return call.ops.DepthToSpace(
        subject(call), call.argument(1, {"block_size"}).constant.integer());
  });
  addOperation(kinds, {"space_to_depth"}, [](C call) {
    return call.ops.SpaceToDepth(
        subject(call), call.argument(1, {"block_size"}).constant.integer());
  });
  addOperation(kinds, {"resize"}, [](C call) {
    if (call.isKeras3())
      throw Error(Code::Unimplemented,
                  "it is not supported; use the Resizing layer");
    return resize(subject(call), vectorOf(call, {"size"}),
                  call.argument(2, {"method"}).constant.text("bilinear"),
                  call.keyword("antialias").constant.flag());
  });
}

} // namespace kiln::keras
