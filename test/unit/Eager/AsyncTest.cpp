// Ops that are queued, fused, and run on another thread.

#include "test/unit/Eager/EagerFixture.h"

namespace kiln::formats {
namespace {

class AsyncTest : public EagerFixture {
protected:
  AsyncTest() : EagerFixture(EagerSession::options().async(true)) {}
};

TEST_F(AsyncTest, AChainIsOneKernel) {
  Output y = floats({1, 2, 3});
  for (int i = 0; i < 5; ++i)
    y = y * 2 + 1;
  EXPECT_EQ(text(y), "[63, 95, 127]");
  EXPECT_EQ(session.statistics().kernels, 1);
}

TEST_F(AsyncTest, ALoopCompilesOnceWhileItsScalarsChange) {
  Output x = floats({1, 2});
  for (int i = 0; i < 50; ++i) {
    Output y = ops.Relu(x * i - 1) + i;
    EXPECT_EQ(y.tensor().values<float>()[1], std::max(2 * i - 1, 0) + i);
  }
  EXPECT_EQ(compilations(), 1);
}

TEST_F(AsyncTest, WhatIsHeldIsComputed) {
  Output a = floats({1}) + 1;
  Output b = ops.Identity(a) * 3;
  Output c = b - a;
  EXPECT_EQ(text(c), "[4]");
  EXPECT_EQ(text(a) + text(b), "[2][6]");
}

TEST_F(AsyncTest, ALongRunWithoutReadsIsCutUp) {
  Output total = ops.constant(0);
  for (int i = 1; i <= 3000; ++i)
    total = total + i;
  EXPECT_EQ(total.item<int32_t>(), 3000 * 3001 / 2);
  EXPECT_LE(compilations(), 2);
}

TEST_F(AsyncTest, EffectsKeepTheirOrder) {
  Variable v(floats({1}));
  Output before = v * 10;
  v.assignAdd(before);
  Output between = v + 0;
  v.assign(between * 2);
  EXPECT_EQ(text(function(session, [&] { return v + 1; })()), "[23]");
  EXPECT_EQ(text(before) + text(between), "[10][11]");
}

TEST_F(AsyncTest, ADTypeErrorSurfacesAtDispatch) {
  EXPECT_ERROR(floats({1}) + ints({1}), InvalidArgument, "int32");
  session.wait();
}

TEST_F(AsyncTest, AKernelErrorIsSticky) {
  Output earlier = floats({1}) * 2;
  Output bad = ops.withName("bad").AddV2(floats({1, 2}), floats({1, 2, 3}));
  Output unrelated = -earlier;
  EXPECT_EQ(bad.dtype(), DType::Float32);
  EXPECT_ERROR(bad.shape(), InvalidArgument, "'bad'");
  EXPECT_ERROR(unrelated.tensor(), InvalidArgument, "'bad'");
  EXPECT_ERROR(session.wait(), InvalidArgument, "'bad'");
  EXPECT_ERROR(session.wait(), InvalidArgument, "'bad'");
  EXPECT_ERROR(-earlier, InvalidArgument, "'bad'");
  EXPECT_EQ(text(earlier), "[2]");
  session.clearError();
  EXPECT_ERROR(bad.tensor(), InvalidArgument, "'bad'");
  EXPECT_ERROR(-bad, InvalidArgument, "'bad'");
  EXPECT_EQ(text(-earlier), "[-2]");
}

TEST_F(AsyncTest, ADroppedResultStillFails) {
  ops.Gather(floats({1}), ints({7}));
  Output later = floats({1}) + 1;
  EXPECT_ERROR(session.wait(), InvalidArgument, "7");
  EXPECT_ERROR(later.tensor(), InvalidArgument, "7");
}

TEST_F(AsyncTest, AFailureStopsLaterWrites) {
  Variable v(floats({1}));
  Output change = floats({1});
  Output bad = floats({1, 2}) + floats({1, 2, 3});
  v.assignAdd(change);
  session.clearError();
  EXPECT_EQ(text(v), "[1]");
}

TEST_F(AsyncTest, AFailedReadSparesEarlierOps) {
  Output handle = ops.VarHandleOp(DType::Float32, Shape());
  Output earlier = floats({1}) + 1;
  Output read = ops.ReadVariableOp(handle, DType::Float32);
  EXPECT_ERROR(read.tensor(), FailedPrecondition, "no value");
  EXPECT_EQ(text(earlier), "[2]");
}

TEST_F(AsyncTest, GradientsFlow) {
  Variable w(floats({1, 2}));
  GradientTape tape;
  EXPECT_EQ(text(tape.gradient(w * w, {w})[0]), "[2, 4]");
}

TEST_F(AsyncTest, ManyThreadsShareIt) {
  Variable total(ops.constant(0));
  inParallel(4, [&](int) {
    for (int i = 0; i < 500; ++i)
      total.assignAdd(1);
  });
  EXPECT_EQ(text(total), "2000");
}

TEST_F(AsyncTest, APartlyUsedResultStillFails) {
  Output first = ops.Gather(floats({1, 2}), ints({0, 10}))[{0}];
  EXPECT_ERROR(first.tensor(), InvalidArgument, "10");
  session.clearError();
  Output zeros = ops.ZerosLike(ops.FloorDiv(ints({1}), ints({0})));
  EXPECT_ERROR(zeros.tensor(), InvalidArgument, "FloorDiv");
}

/// Queues the writing of "1", "2" and "3" to files of those names.
void writeFiles(EagerSession &session, const std::string &folder) {
  Ops ops(session);
  for (int i = 1; i <= 3; ++i)
    ops.WriteFile(ops.constant(folder + "/" + std::to_string(i)),
                  ops.AsString(ops.constant(i - 1) + 1));
}

TEST_F(AsyncTest, DestroyingRunsQueuedEffectsAndLogsAnError) {
  std::string log;
  {
    EagerSession brief =
        EagerSession::options()
            .async(true)
            .config({.allowWrite = {folder},
                     .log = [&](const std::string &line) { log += line; }})
            .build();
    writeFiles(brief, folder);
    Ops(brief).Gather(Ops(brief).constant<float>({1}, {1}),
                      Ops(brief).constant(77));
  }
  EXPECT_EQ(get("1") + get("2") + get("3"), "123");
  EXPECT_TRUE(log.starts_with("error: ") && log.find("77") != log.npos) << log;
}

TEST_F(AsyncTest, ClosingThrowsAnErrorThatIsNews) {
  Variable v(floats({1, 2}));
  ops.ResourceScatterUpdate(v.handle(), ints({77}), floats({5}));
  EXPECT_ERROR(session.close(), InvalidArgument, "77");
  EXPECT_ERROR(session.wait(), FailedPrecondition, "closed");
  session.close();
}

TEST_F(AsyncTest, ClosingDoesNotRepeatAnError) {
  EXPECT_ERROR(ops.Gather(floats({1}), ints({7})).tensor(), InvalidArgument,
               "7");
  EXPECT_NO_THROW(session.close());
}

TEST(AsyncDeathTest, ExitWaitsForASessionThatIsStillOpen) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto failLate = [] {
    EagerSession session = EagerSession::options().async(true).build();
    Ops ops(session);
    ops.Gather(ops.constant<float>({1}, {1}), ops.constant(7));
    std::exit(0);
  };
  EXPECT_EXIT(failLate(), testing::ExitedWithCode(0), "error: .*Gather");
}

TEST(DefaultSessionDeathTest, ExitWaitsForQueuedOps) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto failLate = [] {
    Ops ops(EagerSession::initDefault(EagerSession::options().async(true)));
    ops.Gather(ops.constant<float>({1}, {1}), ops.constant(7));
    std::exit(0);
  };
  EXPECT_EXIT(failLate(), testing::ExitedWithCode(0), "error: .*Gather");
}

} // namespace
} // namespace kiln::formats
