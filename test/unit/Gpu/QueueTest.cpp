#include "test/unit/Gpu/KernelFixture.h"

namespace kiln::formats {
namespace {

class QueueTest : public KernelFixture {
protected:
  /// Adds four to `tensor`, and returns how many graphs that launches.
  int64_t addFour(const Tensor &tensor) {
    return std::ranges::count(execution::simulator().record([&] {
      for (int i = 0; i < 4; ++i)
        launch(increment, tensor.data());
      gpu->synchronize();
    }),
                              sim::Event::Graph, &sim::Event::kind);
  }

  std::shared_ptr<void> increment = loadAddition(1);
};

TEST_F(QueueTest, ASequenceThatRepeatsBecomesAGraph) {
  EXPECT_EQ(addFour(device), 0);
  EXPECT_EQ(addFour(device), 1);
  EXPECT_EQ(addFour(device), 1);
  EXPECT_EQ(elementOf(device, 0), 12);
}

TEST_F(QueueTest, AGraphServesOnlyItsOwnAddresses) {
  Tensor other = runtime::moveTo(gpu.get(), host);
  addFour(device);
  addFour(device);
  EXPECT_EQ(addFour(other), 0);
  EXPECT_EQ(elementOf(device, 0), 8);
  EXPECT_EQ(elementOf(other, 0), 4);
}

TEST_F(QueueTest, AGraphGoesWithItsKernel) {
  addFour(device);
  addFour(device);
  increment = nullptr;
  increment = loadAddition(10);
  EXPECT_EQ(addFour(device), 0);
  EXPECT_EQ(elementOf(device, 0), 48);
}

TEST_F(QueueTest, MemoryIsReusedOnlyAfterWhatIsQueued) {
  const void *address = device.data();
  launch(increment, address);
  device = {};
  device = runtime::moveTo(gpu.get(), host);
  ASSERT_EQ(device.data(), address);
  EXPECT_EQ(elementOf(device, 0), 0);
}

TEST_F(QueueTest, AFailedLaunchIsNeverForgotten) {
  launch(increment, host.data());
  EXPECT_ERROR(gpu->flush(), Internal, "not in device memory");
  EXPECT_ERROR(runtime::toHost(device), Internal, "not in device memory");
}

} // namespace
} // namespace kiln::formats
