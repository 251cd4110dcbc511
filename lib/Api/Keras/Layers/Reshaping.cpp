#include "lib/Api/Keras/Tensors.h"
#include "lib/Api/Keras/Windows.h"

namespace kiln::keras {
namespace {

Output countOf(const Output &like, const auto &sizes) {
  Output count = size(like, 1);
  for (const Output &each : sizes)
    count = count * each;
  return count;
}

/// No size is left to the op to find, which it cannot for an empty batch.
Output reshapeSamples(const Output &x, const Shape &target) {
  axisOf(x, 0);
  Outputs sizes = sizesOf(x), result{sizes.front()};
  Shape given = target;
  llvm::erase(given, -1);
  for (int64_t wanted : target)
    result.push_back(wanted == -1
                         ? floorDivide(countOf(x, llvm::drop_begin(sizes)),
                                       elementCount(given))
                         : size(x, wanted));
  return reshape(x, result);
}

Value permute(Call &call) {
  Shape order = call.config["dims"].integers();
  order.insert(order.begin(), 0);
  return call.ops.Transpose(call.input(), order);
}

Value repeatVector(Call &call) {
  return call.ops.Tile(call.ops.ExpandDims(call.input(), 1),
                       {1, call.config["n"].integer(), 1});
}

/// What comes before and after along each axis of the input. One number stands
/// for both ends, or for all axes.
Shape margins(const Call &call, const Config &given, size_t rank) {
  Shape all(Layout(call.config).channelsFirst ? 4 : 2, 0);
  for (size_t axis = 0; axis < rank; ++axis) {
    Config ends = given.isList() && rank > 1 ? given.at(axis) : given;
    if (rank == 1 && given.isList() && given.at(0).isList())
      ends = given.at(0);
    for (int end : {0, 1})
      all.push_back((ends.isList() ? ends.at(end) : ends).integer());
  }
  all.resize(2 * (rank + 2), 0);
  return all;
}

Value pad(Call &call, size_t rank) {
  Shape all = margins(call, call.config["padding"], rank);
  return call.ops.Pad(call.input(), Tensor::of({std::ssize(all) / 2, 2}, all));
}

Value crop(Call &call, size_t rank) {
  Shape all = margins(call, call.config["cropping"], rank);
  std::vector<Subscript> ranges;
  for (size_t i = 0; i < all.size(); i += 2)
    ranges.emplace_back(all[i + 1] ? Range{all[i], -all[i + 1]}
                                   : Range{all[i]});
  return slice(call.input(), ranges);
}

Value upSample(Call &call, size_t rank) {
  Layout layout(call.config);
  Output x = layout.enter(call.input());
  Shape factors = call.config["size"].sizes(rank);
  std::string method = call.config["interpolation"].text("nearest");
  if (method != "nearest") {
    expectRank(x, 4);
    Outputs sizes = sizesOf(x);
    Output wanted =
        call.ops.Pack({sizes[1] * factors.front(), sizes[2] * factors.back()});
    return layout.leave(cast(resize(x, wanted, method), call.dtype()));
  }
  for (auto [axis, factor] : llvm::enumerate(factors))
    x = repeat(x, factor, axis + 1);
  return layout.leave(x);
}

} // namespace

void addReshapingLayers(Kinds &kinds) {
  kinds["Reshape"] = {[](Call &call) {
    return reshapeSamples(call.input(), call.config["target_shape"].integers());
  }};
  kinds["Flatten"] = {[](Call &call) {
    Output x = call.input();
    return reshapeSamples(rankOf(x) > 1 ? Layout(call.config).enter(x) : x,
                          {-1});
  }};
  kinds["Permute"] = {permute};
  kinds["RepeatVector"] = {repeatVector};
  addByRank(kinds, "ZeroPadding", 3, pad);
  addByRank(kinds, "Cropping", 3, crop);
  addByRank(kinds, "UpSampling", 3, upSample);
}

} // namespace kiln::keras
