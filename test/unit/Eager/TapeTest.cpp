// What a tape records. The rule for each op is tested in ../Gradients.

#include "test/unit/Eager/EagerFixture.h"

namespace kiln::formats {
namespace {

using TapeTest = EagerFixture;

TEST_F(TapeTest, WatchesTrainableVariables) {
  Variable w(floats({3})), frozen(floats({2}), {.trainable = false}),
      count(ints({2})), unused(floats({1}));
  Output x = floats({5});
  GradientTape tape;
  Output y = w * w * frozen * ops.Cast(count, DType::Float32) * x;
  ASSERT_EQ(tape.watchedVariables().size(), 1);
  EXPECT_TRUE(tape.watchedVariables()[0].is(w.handle()));
  Gradients gradients = tape.gradient(y, {w, frozen, count, unused, x});
  EXPECT_EQ(text(gradients[0]), "[120]");
  EXPECT_EQ(std::ranges::count_if(
                gradients, [](const auto &each) { return each.has_value(); }),
            1);
  EXPECT_ERROR(tape.gradient(y, {w}), FailedPrecondition, "persistent");
}

TEST_F(TapeTest, WatchesWhatItIsAskedTo) {
  Variable w(floats({3})), frozen(floats({2}), {.trainable = false});
  Output x = floats({5});
  GradientTape tape({.persistent = true, .watchVariables = false});
  Output early = x * x;
  tape.watch(frozen);
  tape.watch(x);
  Output middle = w * frozen;
  Output y = middle * x + early;
  Gradients gradients = tape.gradient(y, {w, frozen, x, middle, y});
  EXPECT_EQ(text(gradients[0]) + text(gradients[1]) + text(gradients[2]) +
                text(gradients[3]) + text(gradients[4]),
            "none[15][6][5][1]");
  EXPECT_EQ(
      text(tape.weightedGradient({y, middle}, {floats({2})}, {frozen})[0]),
      "[33]");
  EXPECT_ERROR(tape.weightedGradient({y}, {matrix()}, {x}), InvalidArgument,
               "[1]");
}

TEST_F(TapeTest, UsesTheValueAsReadAndCrossesNoAssignment) {
  Variable a(floats({3})), b(floats({0}));
  GradientTape tape({.persistent = true});
  Output square = a * a;
  b.assign(square);
  a.assign(floats({100}));
  EXPECT_EQ(text(tape.gradient(square, {a})[0]), "[6]");
  EXPECT_EQ(text(tape.gradient(b * 2, {a})[0]), "none");
}

TEST_F(TapeTest, APauseRecordsNothing) {
  Variable w(floats({3}));
  GradientTape tape;
  tape.pause();
  Output constant = w * 2;
  tape.resume();
  EXPECT_EQ(text(tape.gradient(w * constant + ops.StopGradient(w), {w})[0]),
            "[6]");
}

TEST_F(TapeTest, TapesNest) {
  Variable x(floats({2}));
  GradientTape outer, inner;
  Output slope = inner.gradient(x * x * x, {x})[0].value();
  EXPECT_EQ(text(slope) + text(outer.gradient(slope, {x})[0]), "[12][12]");
}

TEST_F(TapeTest, OtherThreadsAreNotRecorded) {
  Variable w(floats({3}));
  GradientTape tape;
  Output elsewhere =
      std::async(std::launch::async, [&] { return w * 2; }).get();
  EXPECT_EQ(text(tape.gradient(elsewhere, {w})[0]), "none");
}

TEST_F(TapeTest, AMissingRuleIsAnErrorOnlyOnThePath) {
  Variable w(floats({3}));
  GradientTape tape({.persistent = true});
  Output blocked = ops.PreventGradient(w);
  EXPECT_EQ(text(tape.gradient(-w, {w})[0]), "[-1]");
  EXPECT_ERROR(tape.gradient(blocked, {w}), Unimplemented, "PreventGradient");
}

TEST_F(TapeTest, TheGradientOfAGatherIsSliced) {
  Variable table(floats({1, 2, 3, 4}));
  GradientTape tape;
  Output y = ops.Square(ops.GatherV2(table, ints({3, 0, 3}), 0));
  SlicedGradient found = tape.slicedGradient({y}, {}, {table})[0].value();
  EXPECT_EQ(text(found.rows) + text(found.values), "[3, 0, 3][8, 2, 8]");
  EXPECT_EQ(text(found.dense(table.handle())), "[2, 0, 0, 16]");
}

TEST_F(TapeTest, ACustomGradientReplacesThatOfTheOps) {
  auto slope = [&](const Output &x) {
    GradientTape tape;
    tape.watch(x);
    Output y = withGradient({ops.Round(x)}, {x}, [&](const Outputs &upstream) {
      return Gradients{upstream[0] * x};
    })[0];
    return tape.gradient(y * 2, {x})[0].value();
  };
  EXPECT_EQ(text(slope(floats({1.25}))), "[2.5]");
  EXPECT_EQ(text(function(session, slope)(floats({1.25}))), "[2.5]");
}

TEST_F(TapeTest, AJacobianHasEachDerivative) {
  auto jacobian = [&](const Output &x) {
    GradientTape tape;
    tape.watch(x);
    return tape.jacobian(x * x[0], {x})[0].value();
  };
  EXPECT_EQ(text(jacobian(floats({2, 3}))), "[[4, 0], [3, 2]]");
  EXPECT_EQ(text(function(session, jacobian)(floats({2, 3}))),
            "[[4, 0], [3, 2]]");
}

TEST_F(TapeTest, APersistentTapeRecordsItsOwnGradient) {
  Variable x(floats({2}));
  GradientTape tape({.persistent = true});
  Output y = x * x * x;
  Output slope = tape.gradient(y, {x})[0].value();
  EXPECT_EQ(text(tape.gradient(slope, {x})[0]), "[12]");
  EXPECT_EQ(text(tape.gradient(y + slope, {x})[0]), "[24]");
}

TEST_F(TapeTest, ItResumesOnlyWhereItStarted) {
  GradientTape tape;
  tape.pause();
  auto resume = [&] { tape.resume(); };
  EXPECT_ERROR(function(session, resume)(), FailedPrecondition, "new tape");
  EXPECT_ERROR(std::async(std::launch::async, resume).get(), FailedPrecondition,
               "new tape");
  resume();
}

} // namespace
} // namespace kiln::formats
