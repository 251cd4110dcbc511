// The windows of fractional pooling (Graham, arXiv:1412.6071).

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/RandomStream.h"

#include <numeric>
#include <random>

namespace kiln::host {
namespace {

using Sequence = std::vector<int64_t>;

/// Sizes that differ by at most one, in a random order.
Sequence shuffled(int64_t length, int64_t count, RandomStream stream) {
  Sequence sizes(count, length / count);
  std::fill_n(sizes.begin(), length % count, length / count + 1);
  for (int64_t i = 0; i + 1 < count; ++i)
    std::swap(sizes[i], sizes[i + stream.word() % (count - i)]);
  sizes.insert(sizes.begin(), 0);
  std::partial_sum(sizes.begin(), sizes.end(), sizes.begin());
  return sizes;
}

/// Even steps, after an offset small enough that the two end windows have such
/// sizes too.
Sequence shifted(int64_t length, int64_t count, RandomStream stream) {
  double step = static_cast<double>(length) / count;
  int64_t least = length / count;
  double offset = stream.uniform<double>() *
                  std::min((least + 2) / step - 1,
                           (length + 1 - least) / step - (count - 1));
  Sequence starts{0};
  for (int64_t i = 1; i < count; ++i)
    starts.push_back(static_cast<int64_t>(std::ceil(step * (i + offset))) - 1);
  starts.push_back(length);
  return starts;
}

/// With seeds, every run has the same windows.
Tensors poolingSequences(const Call &call) {
  uint64_t seed = call.attributes.integer("seed"),
           seed2 = call.attributes.integer("seed2");
  if (!call.attributes.flag("deterministic")) {
    if (seed || seed2)
      fail("a seed needs deterministic to be set");
    seed = std::random_device()();
  }
  RandomStream stream(seed, 0, seed2);
  bool isPseudo = call.attributes.flag("pseudo_random");
  Tensors sequences;
  for (int64_t length : call.input(0).values<int64_t>()) {
    auto ratio = static_cast<float>(
        call.attributes.list<double>("pooling_ratio")[sequences.size() + 1]);
    auto count = std::min(
        static_cast<int64_t>(static_cast<float>(length) / ratio), length);
    if (count < 1)
      fail("a size of ", length, " is below its pooling ratio, ", ratio);
    sequences.push_back(
        vectorOf((isPseudo ? shifted : shuffled)(length, count, stream)));
    stream = stream.skip(isPseudo ? 1 : (count + 3) / 4);
  }
  return sequences;
}

} // namespace

void addPoolingCalls(Registry &registry) {
  registry["PoolingSequences"] = poolingSequences;
}

} // namespace kiln::host
