#include "lib/Api/Keras/Call.h"
#include "lib/Api/Keras/Tensors.h"

namespace kiln::keras {
namespace {

/// Keras 3 found no masks in a list until 3.4.
std::vector<Value> inputsOf(const Call &call) {
  std::vector<Value> inputs = call.inputs(1);
  if (call.isKeras3() && !call.isSince3(4))
    for (Value &input : inputs)
      input.mask.reset();
  return inputs;
}

/// A step counts in Keras 2 if it does in every input, and in Keras 3 if it
/// does in any.
std::optional<Output> mergedMask(const Call &call,
                                 const std::vector<Value> &inputs) {
  std::optional<Output> merged;
  for (const Value &input : inputs) {
    if (!input.mask && call.isKeras3())
      return std::nullopt;
    if (input.mask)
      merged = !merged           ? *input.mask
               : call.isKeras3() ? *merged | *input.mask
                                 : *merged & *input.mask;
  }
  return merged;
}

/// An input of lower rank gets its new axes after the batch.
std::vector<Value> aligned(const Call &call) {
  std::vector<Value> inputs = inputsOf(call);
  int64_t rank = 0;
  for (const Value &input : inputs)
    rank = std::max(rank, rankOf(*input.tensor));
  for (Value &input : inputs)
    for (int64_t own = rankOf(*input.tensor); own < rank; ++own)
      input.tensor = call.ops.ExpandDims(*input.tensor, 1);
  return inputs;
}

using Merge = Output (*)(const Output &, const Output &);

Value fold(const Call &call, const std::vector<Value> &inputs, Merge merge) {
  Output result = *inputs.front().tensor;
  for (const Value &input : llvm::drop_begin(inputs))
    result = merge(result, *input.tensor);
  return {result, mergedMask(call, inputs)};
}

Output add(const Output &x, const Output &y) { return x + y; }

Value average(Call &call) {
  std::vector<Value> inputs = aligned(call);
  Value sum = fold(call, inputs, add);
  return {*sum.tensor / inputs.size(), sum.mask};
}

/// Keras 3 leaves a masked step out of a product.
Value multiply(Call &call) {
  std::vector<Value> inputs = aligned(call);
  for (Value &input : inputs)
    if (input.mask && call.isKeras3())
      input.tensor =
          where(spread(*input.mask, *input.tensor), *input.tensor, 1);
  Value product = fold(call, inputs,
                       [](const Output &x, const Output &y) { return x * y; });
  if (product.mask && call.isKeras3())
    product.tensor =
        where(spread(*product.mask, *product.tensor), *product.tensor, 0);
  return product;
}

/// And out of a maximum or a minimum.
Value extreme(const Call &call, Merge merge) {
  std::vector<Value> inputs = aligned(call);
  if (!call.isKeras3())
    return fold(call, inputs, merge);
  Value best = inputs.front();
  for (const Value &input : llvm::drop_begin(inputs)) {
    Output x = *best.tensor, y = *input.tensor;
    if (input.mask)
      y = call.ops.SelectV2(spread(*input.mask, y), y, x);
    if (best.mask)
      x = call.ops.SelectV2(spread(*best.mask, x), x, y);
    best = {merge(x, y), mergedMask(call, {best, input})};
  }
  return best;
}

Value concatenate(Call &call) {
  const Ops &ops = call.ops;
  std::vector<Value> inputs = inputsOf(call);
  if (inputs.size() == 1)
    return inputs.front();
  int64_t axis = call.config["axis"].integer(-1);
  Output result = ops.ConcatV2(Value(inputs).tensors(), axis);
  if (llvm::none_of(inputs,
                    [](const Value &input) { return input.mask.has_value(); }))
    return result;
  Outputs masks;
  for (const Value &input : inputs) {
    Output sizes = ops.Shape(*input.tensor);
    masks.push_back(input.mask
                        ? ops.BroadcastTo(spread(*input.mask, result), sizes)
                        : ops.Fill(sizes, true));
  }
  Output joined = ops.ConcatV2(masks, axis);
  return {result, call.isKeras3() ? ops.Any(joined, -1) : ops.All(joined, -1)};
}

Value dot(Call &call) {
  Outputs x = Value(call.inputs(2)).tensors();
  Shape axes = call.config["axes"].integers();
  if (axes.empty())
    throw call.config["axes"].unsupported();
  std::string subscripts[2], result = "B";
  char letter = 'a';
  for (int side : {0, 1}) {
    int64_t summed = axisOf(x[side], side ? axes.back() : axes.front());
    if (call.config["normalize"].flag())
      x[side] = l2Normalize(x[side], {summed}, call.isKeras3() ? 1e-14 : 1e-12);
    subscripts[side] = "B";
    for (int64_t axis = 1; axis < rankOf(x[side]); ++axis)
      subscripts[side] += axis == summed ? 'K' : (result += letter++).back();
  }
  Output product = call.ops.Einsum(
      {x[0], x[1]}, subscripts[0] + "," + subscripts[1] + "->" + result);
  return result.size() == 1 ? call.ops.ExpandDims(product, 1) : product;
}

} // namespace

void addMergingLayers(Kinds &kinds) {
  using X = const Output &;
  kinds["Add"] = {[](Call &call) { return fold(call, aligned(call), add); }};
  kinds["Subtract"] = {[](Call &call) {
    return fold(call, aligned(call), [](X x, X y) { return x - y; });
  }};
  kinds["Maximum"] = {[](Call &call) {
    return extreme(call, [](X x, X y) { return Ops(x).Maximum(x, y); });
  }};
  kinds["Minimum"] = {[](Call &call) {
    return extreme(call, [](X x, X y) { return Ops(x).Minimum(x, y); });
  }};
  kinds["Average"] = {average};
  kinds["Multiply"] = {multiply};
  kinds["Concatenate"] = {concatenate};
  kinds["Dot"] = {dot};
}

} // namespace kiln::keras
