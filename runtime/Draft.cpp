#include "runtime/Draft.h"

#include <algorithm>

namespace kiln::runtime {

bool Draft::isDue(int64_t cycles) {
  // Compiling takes some 30 million cycles, and a draft is about eight times as
  // slow as the estimate. Even an empty launch is a little slower.
  constexpr int64_t kBudget = 4'000'000, kLeastCycles = 1000;
  if (isClaimed.load(std::memory_order_relaxed))
    return false;
  return (spent += std::clamp(cycles, kLeastCycles, kBudget)) >= kBudget &&
         !isClaimed.exchange(true);
}

void Draft::replace() {
  try {
    current.store(optimize(), std::memory_order_release);
  } catch (...) {
    isClaimed = false;
    throw;
  }
}

} // namespace kiln::runtime
