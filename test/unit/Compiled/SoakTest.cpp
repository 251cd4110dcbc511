// $KILN_SOAK_ROUNDS makes the soak longer.

#include "kiln/Session.h"
#include "lib/Execution/Compiled/Model.h"
#include "test/unit/Compiled/CompiledFixture.h"

#include <malloc.h>
#include <thread>

namespace kiln::formats {
namespace {

using SoakTest = CompiledFixture;

struct Footprint {
  Footprint() {
    struct mallinfo2 info = mallinfo2();
    heap = static_cast<int64_t>(info.uordblks + info.hblkhd);
    std::ifstream maps("/proc/self/maps");
    mappings = std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
    std::ifstream("/proc/self/statm") >> residentPages >> residentPages;
  }

  int64_t heap, mappings, residentPages = 0;
};

TEST_F(SoakTest, LoadsAndConcurrentRunsLeaveMemoryFlat) {
  std::string built = compile(kDigits);
  Session shared(kDigits);
  compiled::Model sharedBuild(built, {});
  auto work = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      Session own(kDigits);
      compiled::Model ownBuild(built, {});
      for (int run = 0; run < 5; ++run)
        for (const Tensor &digits :
             {own.run(images, {"digit"})[0], shared.run(images, {"digit"})[0],
              ownBuild.run(images)[0], sharedBuild.run(images)[0]})
          EXPECT_EQ(abridge(digits), kDigitsFound);
    }
  };
  auto soak = [&](int rounds) {
    constexpr int kThreads = 4;
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int i = 0; i < kThreads; ++i)
      threads.emplace_back(work, rounds);
    threads.clear();
    return Footprint();
  };
  const char *chosen = std::getenv("KILN_SOAK_ROUNDS");
  Footprint before = soak(5), after = soak(chosen ? std::stoi(chosen) : 40);
  RecordProperty("heap", std::to_string(before.heap) + " " +
                             std::to_string(after.heap));
  RecordProperty("resident_pages", std::to_string(before.residentPages) + " " +
                                       std::to_string(after.residentPages));
  // The shared models may gain a frame, and the C library a thread's stack.
  EXPECT_LT(after.heap - before.heap, 512 << 10);
  EXPECT_LT(after.mappings - before.mappings, 40);
}

TEST_F(SoakTest, ASessionSurvivesRunningOutOfMemory) {
  Session session(put("fill.mlir", R"(
    func.func @main(%shape: tensor<1xi64>) -> tensor<*xf32> {
      %one = "tf.Const"() <{value = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
      %0 = "tf.Fill"(%shape, %one) : (tensor<1xi64>, tensor<f32>) -> tensor<*xf32>
      return %0 : tensor<*xf32>
    })"));
  auto fill = [&](int64_t count) {
    return session.run({{"arg0", Tensor::of<int64_t>({1}, {count})}},
                       {session.outputs()[0].name})[0];
  };
  for (int shift : {37, 45, 62}) {
    EXPECT_ERROR(fill(int64_t{1} << shift), ResourceExhausted, "out of memory");
    EXPECT_EQ(abridge(fill(2)), "[1, 1]");
  }
}

} // namespace
} // namespace kiln::formats
