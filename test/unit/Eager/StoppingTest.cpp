// Stops compilations. Nothing here depends on how long one takes.

#include "kiln/Graph.h"
#include "runtime/StopScope.h"
#include "test/unit/Eager/EagerFixture.h"

namespace kiln::formats {
namespace {

/// Calls `action` when the work has polled a given number of times.
class AtPoll final : runtime::StopScope {
public:
  AtPoll(int number, std::function<void()> action)
      : left(number), action(std::move(action)) {}

private:
  void check() override {
    if (left-- == 0)
      action();
  }

  int left;
  std::function<void()> action;
};

class StoppingTest : public EagerFixture {
protected:
  StoppingTest()
      : EagerFixture(EagerSession::options().config({.threads = 1})) {
    setenv("TFKILN_CACHE_MB", "0", /*overwrite=*/1);
  }
  ~StoppingTest() override { unsetenv("TFKILN_CACHE_MB"); }

  static Output model(const Output &x) {
    return Ops(x).Softmax(matmul(x, x) * 0);
  }
};

TEST_F(StoppingTest, AFunctionSurvivesAStopAtAnyStage) {
  auto f = function(session, model);
  Output x = matrix();
  f.traceFor({x});
  int stops = 0;
  for (int polls = 0;; polls += 1 + polls / 4, ++stops) {
    std::stop_source source;
    CancellationScope scope(source.get_token());
    AtPoll stop(polls, [&] { source.request_stop(); });
    try {
      EXPECT_EQ(text(f(x)), "[[0.5, 0.5], [0.5, 0.5]]");
      break;
    } catch (const Error &error) {
      ASSERT_EQ(error.code(), Code::Cancelled) << error.what();
    }
  }
  EXPECT_GT(stops, 15);
  EXPECT_EQ(compilations(), 1);
}

TEST_F(StoppingTest, AnOpAndShapeInferenceAreCancelled) {
  Output x = matrix();
  auto f = function(session, model);
  {
    std::stop_source source;
    source.request_stop();
    CancellationScope scope(source.get_token());
    EXPECT_ERROR(-x, Cancelled, "compilation");
    EXPECT_ERROR(f.traceFor({x}), Cancelled, "compilation");
  }
  EXPECT_EQ(text(f(-x)), "[[0.5, 0.5], [0.5, 0.5]]");
}

TEST_F(StoppingTest, ASessionsTimeoutCoversItsCompilation) {
  Graph graph;
  std::string y = model(Ops(graph).constant<float>({1, 1}, {1})).name();
  Session runner(graph);
  {
    AtPoll stall(3, [] { std::this_thread::sleep_for(1100ms); });
    EXPECT_ERROR(runner.run({}, {y}, {.timeout = 1ms}), DeadlineExceeded,
                 "compilation");
  }
  EXPECT_EQ(runner.statistics().compilations, 0);
  EXPECT_EQ(abridge(runner.run({}, {y})[0]), "[[1]]");
}

TEST_F(StoppingTest, ClosingCancelsACompilation) {
  Output x = matrix();
  std::jthread closer;
  // It stays in the compilation until the closer has asked it to stop.
  AtPoll close(3, [&] {
    closer = std::jthread([&] { session.close(); });
    while (true)
      runtime::StopScope::poll();
  });
  EXPECT_ERROR(-x, Cancelled, "compilation");
}

} // namespace
} // namespace kiln::formats
