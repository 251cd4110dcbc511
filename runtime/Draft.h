#pragma once

#include "runtime/Abi.h"

#include <atomic>
#include <functional>

namespace kiln::runtime {

/// A kernel that was compiled in haste, and that is compiled well once running
/// it has cost, or is about to cost, as much as that would. Both give the same
/// bits. Thread-safe.
class Draft {
public:
  /// `optimize` is called on the thread of one launch, and may throw.
  Draft(KilnKernel hasty, std::function<KilnKernel()> optimize)
      : current(hasty), optimize(std::move(optimize)) {}

  /// Counts a launch of so many cycles. Whoever gets true must call `replace`.
  bool isDue(int64_t cycles);
  void replace();

  KilnKernel kernel() const { return current.load(std::memory_order_acquire); }

private:
  std::atomic<KilnKernel> current;
  std::atomic<int64_t> spent = 0;
  std::atomic<bool> isClaimed = false;
  std::function<KilnKernel()> optimize;
};

} // namespace kiln::runtime
