#include "lib/Execution/HostCalls/Accumulator.h"

#include <future>
#include <gtest/gtest.h>

namespace kiln::host {
namespace {

using namespace std::chrono_literals;

class AccumulatorQueueTest : public testing::Test {
protected:
  void apply(float gradient) {
    accumulator.apply(INT64_MAX, Tensor::of<float>({}, {gradient}));
  }

  /// Returns once the take has had time to block.
  std::future<float> startTake(int32_t required,
                               const std::stop_token &stop = {}) {
    std::promise<void> started;
    std::future<float> result = std::async(std::launch::async, [&, required] {
      runtime::RunContext run{threads, runtime::Clock::now() + 60s, nullptr,
                              stop};
      started.set_value();
      return accumulator.take(required, DType::Float32, {}, run)
          .values<float>()[0];
    });
    started.get_future().wait();
    EXPECT_EQ(result.wait_for(200ms), std::future_status::timeout);
    return result;
  }

  runtime::ThreadPool threads{1};
  Accumulator accumulator{DType::Float32, Shape(),
                          Accumulator::Reduction::Mean};
};

TEST_F(AccumulatorQueueTest, TakesAreServedInOrder) {
  apply(1);
  std::future<float> first = startTake(2), second = startTake(1);
  apply(3);
  EXPECT_EQ(first.get(), 2);
  apply(7);
  EXPECT_EQ(second.get(), 7);
}

TEST_F(AccumulatorQueueTest, ACancelledTakeGivesUpItsTurn) {
  apply(5);
  std::stop_source stop;
  std::future<float> first = startTake(3, stop.get_token());
  std::future<float> second = startTake(1);
  stop.request_stop();
  try {
    first.get();
    ADD_FAILURE() << "the take succeeded";
  } catch (const Error &error) {
    EXPECT_EQ(error.code(), Code::Cancelled);
  }
  EXPECT_EQ(second.get(), 5);
}

} // namespace
} // namespace kiln::host
