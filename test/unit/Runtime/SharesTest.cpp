#include "runtime/Shares.h"

#include <gtest/gtest.h>

#include <thread>

namespace kiln::runtime {
namespace {

TEST(Shares, AWorkerTakesItsOwnInOrderAndThenOthersFromTheEnd) {
  Shares shares;
  shares.deal(2, 3);
  ASSERT_EQ(shares.take(0)->number, 0);
  std::vector<std::pair<int64_t, int64_t>> taken;
  while (std::optional<Shares::Part> part = shares.take(1))
    taken.emplace_back(part->owner, part->number);
  EXPECT_EQ(taken, (decltype(taken){{1, 0}, {1, 1}, {1, 2}, {0, 2}, {0, 1}}));
  EXPECT_FALSE(shares.take(0));
}

TEST(Shares, EachPartIsTakenOnce) {
  constexpr int64_t kParts = 2000;
  Shares shares;
  for (int64_t workers : {4, 2, 5}) {
    shares.deal(workers, kParts);
    std::vector<std::atomic<int>> times(workers * kParts);
    std::vector<std::jthread> threads;
    // The last worker never starts.
    for (int64_t worker = 0; worker + 1 < workers; ++worker)
      threads.emplace_back([&, worker] {
        while (std::optional<Shares::Part> part = shares.take(worker))
          ++times[part->owner * kParts + part->number];
      });
    threads.clear();
    EXPECT_EQ(std::count(times.begin(), times.end(), 1), std::ssize(times));
  }
}

} // namespace
} // namespace kiln::runtime
