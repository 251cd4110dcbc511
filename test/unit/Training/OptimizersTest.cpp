#include "test/unit/Training/TrainingFixture.h"

#include <thread>

namespace kiln {
namespace {

using Floats = std::vector<float>;

void expectNear(const Output &actual, const Floats &expected,
                float tolerance = 2e-5) {
  Tensor tensor = Ops(actual).Cast(actual, DType::Float32).tensor();
  ASSERT_EQ(tensor.size(), std::ssize(expected));
  for (size_t i = 0; i < expected.size(); ++i)
    EXPECT_NEAR(tensor.values<float>()[i], expected[i],
                tolerance * std::abs(expected[i]));
}

enum class Mode : uint8_t { Sync, Async, Traced };

/// The expected values are those of Keras 3 on TensorFlow 2.19.1.
class LikeKeras : public testing::TestWithParam<Mode> {
protected:
  /// Five steps down (w * w - target)^2, the last two at half the rate.
  void descend(Optimizer &optimizer) {
    Output target = ops.constant<float>({3}, {2, 1, 0});
    auto step = [&] {
      optimizer.minimize([&] { return ops.Square(w * w - target); }, {w});
    };
    auto traced = function(session, step);
    for (int i = 0; i < 5; ++i) {
      if (i == 3)
        optimizer.learningRate().assign(optimizer.learningRate() * 0.5);
      GetParam() == Mode::Traced ? traced() : step();
    }
    EXPECT_EQ(show(optimizer.iterations()), "int64[] 5");
  }

  EagerSession session =
      EagerSession::options().async(GetParam() == Mode::Async).build();
  Ops ops{session};
  Variable w{ops.constant<float>({3}, {1, -2, 0.5})};
};

TEST_P(LikeKeras, GradientDescent) {
  SGD sgd(session);
  descend(sgd);
  expectNear(w, {1.1475207, -1.4364071, 0.48089474});
  EXPECT_TRUE(sgd.slots(w).empty());
}

TEST_P(LikeKeras, Momentum) {
  SGD sgd(session, {.momentum = 0.9});
  descend(sgd);
  expectNear(w, {1.417936, -0.37170136, 0.44447938});
  expectNear(sgd.slots(w).at("momentum"),
             {0.09986837, 0.30130875, -0.014361057});
}

TEST_P(LikeKeras, Nesterov) {
  SGD sgd(session, {.momentum = 0.9, .nesterov = true});
  descend(sgd);
  expectNear(w, {1.4632325, -0.48130596, 0.43352008});
  expectNear(sgd.slots(w).at("momentum"),
             {0.08625047, 0.22526628, -0.01381602});
}

TEST_P(LikeKeras, AdamByDefault) {
  Adam adam(session);
  descend(adam);
  expectNear(w, {1.0039997, -1.9960005, 0.4960016}, 1e-6);
  expectNear(adam.slots(w).at("momentum"), {-1.6345913, -9.790685, 0.20220539});
  expectNear(adam.slots(w).at("velocity"), {0.0795344, 2.854285, 0.0012194281});
}

TEST_P(LikeKeras, AdamWithOptions) {
  Adam adam(session,
            {.learningRate = 0.1, .beta1 = 0.8, .beta2 = 0.9, .epsilon = 0.01});
  descend(adam);
  expectNear(w, {1.3824644, -1.6107404, 0.17478386});
  expectNear(adam.slots(w).at("velocity"), {2.8988712, 116.21063, 0.02332093});
}

INSTANTIATE_TEST_SUITE_P(Optimizers, LikeKeras,
                         testing::Values(Mode::Sync, Mode::Async,
                                         Mode::Traced));

using Optimizers = TrainingFixture;

TEST_F(Optimizers, FollowAScheduleAfterClippingAndDecay) {
  Variable w(ops.constant<float>({2}, {8, 16}));
  SGD sgd(session, {.step = {.weightDecay = 0.5, .clipNorm = 5}});
  sgd.setSchedule([&](const Output &steps) {
    return 1 / ops.Cast(steps + 1, DType::Float32);
  });
  Output gradient = ops.constant<float>({2}, {6, 8});
  sgd.applyGradients({gradient}, {w});
  expectNear(w, {1, 4});
  sgd.applyGradients({gradient}, {w});
  expectNear(w, {-0.75, 1});
}

TEST_F(Optimizers, TouchOnlyTheRowsOfASlicedGradient) {
  Variable w(ops.constant<float>({3}, {1, 1, 1}));
  Adagrad adagrad(session, {.learningRate = 1, .initialAccumulator = 9});
  adagrad.applySlicedGradients({SlicedGradient{ops.constant<float>({1}, {4}),
                                               ops.constant<int>({1}, {2})}},
                               {w});
  expectNear(w, {1, 1, 0.2});
  expectNear(adagrad.slots(w).at("accumulator"), {9, 9, 25});
}

TEST_F(Optimizers, LeaveVariablesWithoutGradientsAndEarlierReads) {
  Variable a(floats({1, 2})), b(floats({3}));
  Output before = a;
  SGD sgd(session, {.learningRate = 0.5, .momentum = 0.5});
  sgd.applyGradients({floats({2, 2}), std::nullopt}, {a, b});
  EXPECT_EQ(show(a), "float32[2] [0, 1]");
  EXPECT_EQ(show(b), "float32[1] [3]");
  EXPECT_EQ(show(before), "float32[2] [1, 2]");
  EXPECT_EQ(sgd.variables().size(), 3);
}

TEST_F(Optimizers, TakeSeveralDTypesInOneStep) {
  Variable wide(ops.constant(1.0));
  Variable half(ops.Cast(floats({1}), DType::Float16));
  Adam adam(session, {.learningRate = 0.25});
  adam.applyGradients({wide * 3, half * -3}, {wide, half});
  // The first step of Adam is as long as its rate.
  expectNear(wide, {0.75});
  expectNear(half, {1.25}, 2e-3);
}

TEST_F(Optimizers, GiveSlotsThePresentShapeOfAVariable) {
  Variable w(floats({1, 2, 3}), {.shape = Shape{-1}});
  SGD sgd(session, {.learningRate = 1, .momentum = 0.5});
  function(session, [&](const Output &g) { sgd.applyGradients({g}, {w}); })(
      floats({1, 1, 2}));
  EXPECT_EQ(show(sgd.slots(w).at("momentum")), "float32[3] [-1, -1, -2]");
}

TEST_F(Optimizers, LoseNoStepAmongThreads) {
  Variable w(floats({0}));
  SGD sgd(session, {.learningRate = 1});
  Output gradient = floats({-1});
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (int i = 0; i < 100; ++i)
        sgd.applyGradients({gradient}, {w});
    });
  threads.clear();
  EXPECT_EQ(show(w), "float32[1] [400]");
  EXPECT_EQ(show(sgd.iterations()), "int64[] 400");
}

TEST_F(Optimizers, RefuseAStepAsAWhole) {
  Variable a(floats({1})), b(floats({1, 2}), {.name = "b"});
  Variable count(ops.constant(1), {.name = "count"});
  Variable coarse(ops.Cast(floats({1}), DType::BFloat16));
  EagerSession other = EagerSession::create();
  Variable foreign(Ops(other).constant(1.0f));
  Adam adam(session);
  Output one = floats({1});
  auto step = [&](const Output &gradient, const Variable &second) {
    adam.applyGradients({one, gradient}, {a, second});
  };
  EXPECT_ERROR(step(one, b), InvalidArgument, "'b:0'", "[2]", "[1]");
  EXPECT_ERROR(step(ops.Cast(b, DType::Float64), b), InvalidArgument,
               "float64");
  EXPECT_ERROR(step(count, count), InvalidArgument, "'count:0' is int32");
  EXPECT_ERROR(step(coarse, coarse), InvalidArgument, "beta2", "bfloat16");
  EXPECT_ERROR(step(foreign, foreign), InvalidArgument, "session");
  EXPECT_ERROR(step(foreign.read()[NewAxis()], a), InvalidArgument, "session");
  EXPECT_ERROR(adam.applyGradients({one}, {a, b}), InvalidArgument,
               "1 gradients for 2");
  EXPECT_ERROR(adam.minimize([&] { return one; }, {a}), InvalidArgument,
               "no variable has a gradient");
  EXPECT_EQ(show(a), "float32[1] [1]");
  EXPECT_EQ(show(adam.iterations()), "int64[] 0");
}

TEST_F(Optimizers, RefuseOptionsOutOfRange) {
  EXPECT_ERROR(SGD(session, {.learningRate = NAN}), InvalidArgument,
               "learningRate");
  EXPECT_ERROR(SGD(session, {.learningRate = 1e100}), InvalidArgument,
               "learningRate");
  EXPECT_ERROR(SGD(session, {.momentum = 1.5}), InvalidArgument, "momentum");
  EXPECT_ERROR(Adam(session, {.beta2 = 1}), InvalidArgument, "beta2");
  EXPECT_ERROR(Adam(session, {.epsilon = -1}), InvalidArgument, "epsilon");
}

TEST_F(Optimizers, FailOnceTheSessionIsClosed) {
  Variable w(floats({1}));
  Output gradient = floats({1});
  Adam adam(session);
  session.close();
  EXPECT_ERROR(adam.applyGradients({gradient}, {w}), FailedPrecondition,
               "closed");
}

} // namespace
} // namespace kiln
