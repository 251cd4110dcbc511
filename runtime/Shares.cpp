#include "runtime/Shares.h"

namespace kiln::runtime {

// The fork and the join order all else, so no access here needs to.
constexpr auto kRelaxed = std::memory_order_relaxed;

void Shares::deal(int64_t workers, int64_t parts) {
  if (std::ssize(shares) < workers)
    shares = std::vector<Share>(workers);
  numWorkers = workers;
  for (int64_t i = 0; i < workers; ++i)
    shares[i].left.store({0, static_cast<uint32_t>(parts)}, kRelaxed);
}

std::optional<Shares::Part> Shares::take(int64_t worker) {
  for (int64_t i = 0; i < numWorkers; ++i) {
    int64_t owner = (worker + i) % numWorkers;
    std::atomic<Range> &left = shares[owner].left;
    for (Range seen = left.load(kRelaxed); seen.begin < seen.end;) {
      Range rest = seen;
      uint32_t number = owner == worker ? rest.begin++ : --rest.end;
      if (left.compare_exchange_weak(seen, rest, kRelaxed))
        return Part{owner, number};
    }
  }
  return std::nullopt;
}

} // namespace kiln::runtime
