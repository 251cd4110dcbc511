#include "runtime/Draft.h"

#include <gtest/gtest.h>

namespace kiln::runtime {
namespace {

void hasty(void *const *buffers, const int64_t *, const KilnWorker *) {
  *static_cast<int *>(*buffers) = 1;
}
void optimized(void *const *buffers, const int64_t *, const KilnWorker *) {
  *static_cast<int *>(*buffers) = 2;
}

TEST(DraftTest, IsReplacedOnceAfterManySmallLaunches) {
  Draft draft(hasty, [] { return optimized; });
  int launches = 0;
  while (!draft.isDue(1))
    ASSERT_LT(++launches, 100'000);
  EXPECT_GT(launches, 100);
  EXPECT_EQ(draft.kernel(), hasty);
  draft.replace();
  EXPECT_EQ(draft.kernel(), optimized);
  EXPECT_FALSE(draft.isDue(INT64_MAX));
}

TEST(DraftTest, IsReplacedBeforeALargeLaunch) {
  EXPECT_TRUE(Draft(hasty, nullptr).isDue(INT64_MAX));
}

TEST(DraftTest, IsDueAgainIfCompilingFails) {
  Draft draft(hasty, []() -> KilnKernel { throw std::bad_alloc(); });
  ASSERT_TRUE(draft.isDue(INT64_MAX));
  EXPECT_THROW(draft.replace(), std::bad_alloc);
  EXPECT_EQ(draft.kernel(), hasty);
  EXPECT_TRUE(draft.isDue(1));
}

} // namespace
} // namespace kiln::runtime
