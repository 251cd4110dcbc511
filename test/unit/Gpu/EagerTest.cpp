// Eager sessions with two devices. The values are TensorFlow's.

#include "lib/Execution/Devices.h"
#include "test/unit/Eager/EagerFixture.h"

namespace kiln::formats {
namespace {

using EagerTest = EagerFixture;

constexpr const char *kCpu = "/job:localhost/replica:0/task:0/device:CPU:0";
constexpr const char *kGpu = "/job:localhost/replica:0/task:0/device:GPU:0";

/// What becomes of squaring a tensor of the CPU on the GPU.
template <typename T> std::string outcomeOf(DevicePlacementPolicy policy) {
  int warnings = 0;
  EagerSession session =
      EagerSession::options()
          .devicePlacementPolicy(policy)
          .config({.log = [&](const std::string &) { ++warnings; }})
          .build();
  Ops ops(session);
  Output x = ops.withDevice("/CPU:0").constant(T{2});
  EXPECT_EQ(text(-ops.Identity(x)), "-2");
  try {
    EXPECT_EQ(text(x * x), "4");
  } catch (const Error &error) {
    EXPECT_EQ(error.code(), Code::InvalidArgument);
    return "refused";
  }
  return warnings ? std::to_string(warnings) + " warnings" : "copied";
}

TEST_F(EagerTest, EachPolicyHasItsEffect) {
  using enum DevicePlacementPolicy;
  EXPECT_EQ(outcomeOf<float>(Explicit), "refused");
  EXPECT_EQ(outcomeOf<int32_t>(Explicit), "refused");
  EXPECT_EQ(outcomeOf<float>(Warn), "2 warnings");
  EXPECT_EQ(outcomeOf<float>(Silent), "copied");
  EXPECT_EQ(outcomeOf<int32_t>(SilentForInt32), "copied");
  EXPECT_EQ(outcomeOf<int64_t>(SilentForInt32), "refused");
  EXPECT_EQ(outcomeOf<float>(SilentForInt32), "refused");
}

TEST_F(EagerTest, OnlyReadingAValueWaitsForTheGpu) {
  auto countWaits = [](const std::function<void()> &work) {
    return std::ranges::count(execution::simulator().record(work),
                              sim::Event::Wait, &sim::Event::kind);
  };
  Output x = ops.constant(1.0f);
  EXPECT_EQ(countWaits([&] {
              for (int i = 0; i < 5; ++i)
                x = x + x;
            }),
            0);
  EXPECT_EQ(countWaits([&] { EXPECT_EQ(text(x), "32"); }), 1);
}

TEST_F(EagerTest, WorkPrefersTheGpuIfThatSupportsIt) {
  EXPECT_EQ(session.devices(), (std::vector<std::string>{kCpu, kGpu}));
  EXPECT_EQ((-matrix()).device(), kGpu);
  EXPECT_EQ(ops.AsString(matrix()).device(), kCpu);
  EXPECT_ERROR(ops.withDevice("/GPU:0").AsString(matrix()), InvalidArgument,
               "cannot run", "soft placement");
  session.setAllowSoftPlacement(true);
  EXPECT_EQ(ops.withDevice("/GPU:0").AsString(ints({7})).item<std::string>(),
            "7");
}

TEST_F(EagerTest, VariablesStayWhereTheyWereMade) {
  DeviceScope onCpu("/CPU:0");
  Variable a(ops.constant<float>({2, 3}, {1, 2, 3, 4, 5, 6})),
      b(ops.constant<float>({1, 3}, {1, 2, 3}));
  EXPECT_EQ(text(matmul(a, ops.constant<float>({3, 2}, {1, 2, 3, 4, 5, 6}))),
            "[[22, 28], [49, 64]]");
  EXPECT_EQ(session.statistics().gpuBytes, 0);

  DeviceScope onGpu("/GPU:0");
  Output product = a * b;
  EXPECT_EQ(text(product), "[[1, 4, 9], [4, 10, 18]]");
  EXPECT_EQ(product.device(), kGpu);
  int64_t before = session.statistics().gpuBytes;
  EXPECT_EQ(a.assignAdd(product).read().device(), kCpu);
  EXPECT_EQ(text(a), "[[2, 6, 12], [8, 15, 24]]");
  EXPECT_EQ(session.statistics().gpuBytes, before);
}

TEST_F(EagerTest, AFunctionRunsWhereItIsCalled) {
  Variable w(floats({1, 2}));
  auto f =
      function(session, [&](const Output &x) { return w.assignAdd(x) * 2; });
  Output first = f(floats({1, 1}));
  DeviceScope onCpu("/CPU:0");
  Output second = f(first);
  EXPECT_EQ(first.device() + second.device(), std::string(kGpu) + kCpu);
  EXPECT_EQ(text(first) + text(second), "[4, 6][12, 18]");
}

TEST_F(EagerTest, CloseGivesTheMemoryBack) {
  EagerSession other = EagerSession::create();
  Output x = Ops(other).Const(Tensor(DType::Float32, {1 << 16}));
  Variable v(x + 1);
  for (int i = 0; i < 20; ++i)
    v.assignAdd(x + v);
  EXPECT_GE(session.statistics().gpuBytes, 2 << 18);
  EXPECT_LE(session.statistics().gpuBytes, 5 << 18);
  other.close();
  EXPECT_EQ(session.statistics().gpuBytes, 0);
}

} // namespace
} // namespace kiln::formats
