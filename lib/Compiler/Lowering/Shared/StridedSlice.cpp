#include "lib/Compiler/Lowering/Shared/StridedSlice.h"

using namespace mlir;

namespace kiln::lowering {

constexpr int64_t kBeyondAnySize = int64_t{1} << 52;

StridedSlice::StridedSlice(TensorBuilder &b, Dims wholeShape, Value begin,
                           Value end, Value strides, const Masks &masks)
    : b(b), whole(std::move(wholeShape)) {
  Dims starts = b.dims(b.get(begin, 1, "begin"));
  Dims stops = b.dims(b.get(end, 1, "end"));
  Axes steps = b.constants(b.get(strides, 1, "strides"), "the strides");
  if (starts.size() != stops.size() || starts.size() != steps.size() ||
      starts.size() > 32)
    b.fail("begin, end and strides must have one length, of at most 32");
  uint64_t entries = (uint64_t{1} << starts.size()) - 1;
  uint64_t ellipsis = masks.ellipsis & entries;
  int64_t numWhole =
      std::ssize(whole) - llvm::popcount(entries & ~ellipsis & ~masks.newAxis);
  if (llvm::popcount(ellipsis) > 1)
    b.fail("there can be only one ellipsis");
  if (numWhole < 0)
    b.fail("there are too many indices for shape ", whole);

  for (auto [i, stride] : llvm::enumerate(steps)) {
    auto has = [&](uint64_t mask) { return (mask >> i & 1) != 0; };
    auto unless = [&](uint64_t mask, const Dim &bound) {
      return has(mask) ? std::nullopt : std::optional(bound);
    };
    if (has(ellipsis))
      addWholeAxes(numWhole);
    else if (has(masks.newAxis))
      sizes.push_back(1);
    else if (stride == 0 || (stride < 0 && has(masks.shrinkAxis)))
      b.fail("stride ", stride, " is not allowed for index ", i);
    else if (has(masks.shrinkAxis))
      addIndex(starts[i]);
    else
      addRange(unless(masks.begin, starts[i]), unless(masks.end, stops[i]),
               stride);
  }
  addWholeAxes(std::ssize(whole) - std::ssize(walks));
}

Tensor StridedSlice::read(const Tensor &tensor) const {
  return b.map(sizes, tensor.dtype(),
               [&](Index index) { return tensor(positionInWhole(index)); });
}

Tensor StridedSlice::update(const Tensor &tensor, const Tensor &value) const {
  // NumPy lets the value have more dimensions, if they are of size one.
  ArrayRef<Dim> given = value.shape();
  for (; given.size() > sizes.size(); given = given.drop_front())
    b.requireEqual(given.front(), 1, "shape ", value.shape(),
                   " cannot be broadcast to ", sizes);
  Tensor source = b.broadcast(b.reshape(value, Dims(given)), sizes);
  return b.scatter(tensor, sizes, [&](Index index) {
    return Update{positionInWhole(index), source(index)};
  });
}

void StridedSlice::addWholeAxes(int64_t count) {
  while (count-- > 0) {
    sizes.push_back(nextSize());
    walks.push_back({0, 1, sizes.size() - 1});
  }
}

void StridedSlice::addIndex(const Dim &index) {
  Dim position = fromStart(index);
  b.require({position, nextSize() - 1 - position}, "index ", index,
            " is outside axis ", walks.size(), " of shape ", whole);
  walks.push_back({position, 0, 0});
}

void StridedSlice::addRange(const std::optional<Dim> &begin,
                            const std::optional<Dim> &end, int64_t stride) {
  bool forwards = stride > 0;
  Dim low = forwards ? 0 : -1, high = nextSize() + low;
  auto bound = [&](const std::optional<Dim> &index, const Dim &otherwise) {
    return index ? min(max(fromStart(*index), low), high) : otherwise;
  };
  Dim first = bound(begin, forwards ? low : high);
  Dim stop = bound(end, forwards ? high : low);
  Dim distance = max(forwards ? stop - first : first - stop, 0);
  int64_t step = std::clamp(stride, -kBeyondAnySize, kBeyondAnySize);
  walks.push_back({first, step, sizes.size()});
  sizes.push_back(b.toSize(ceilDiv(distance, std::abs(step))));
}

Dim StridedSlice::fromStart(Dim index) const {
  if (index.isConstant())
    index = std::clamp(index.constant(), -kBeyondAnySize, kBeyondAnySize);
  return index + b.isNegative(index) * nextSize();
}

Dims StridedSlice::positionInWhole(Index index) const {
  return llvm::map_to_vector<4>(walks, [&](const Walk &walk) {
    return walk.step ? walk.start + walk.step * index[walk.axis] : walk.start;
  });
}

} // namespace kiln::lowering
