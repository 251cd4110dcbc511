// Branches and loops, which must give the same traced as they do eagerly.

#include "test/unit/Eager/EagerFixture.h"

namespace kiln::formats {
namespace {

class ControlFlowTest : public EagerFixture {
protected:
  void expectBothGive(const Function::Body &body, const Outputs &arguments,
                      const std::string &expected) {
    for (const Outputs &results :
         {body(arguments), Function(session, body).call(arguments)}) {
      std::string all;
      for (const Output &result : results)
        all += (all.empty() ? "" : " ") + text(result);
      EXPECT_EQ(all, expected);
    }
  }
};

TEST_F(ControlFlowTest, OnlyOneBranchRuns) {
  Variable negatives(ops.constant(0));
  Function::Body absolute = [&](const Outputs &x) {
    return cond(
        x[0] < 0,
        [&] {
          negatives.assignAdd(1);
          return Outputs{-x[0]};
        },
        [&] { return x; });
  };
  expectBothGive(absolute, {ops.constant(-2)}, "2");
  expectBothGive(absolute, {ops.constant(3)}, "3");
  EXPECT_EQ(text(negatives), "2");
}

TEST_F(ControlFlowTest, LoopsAndBranchesNest) {
  Function::Body collatz = [&](const Outputs &start) {
    return whileLoop([](const Outputs &v) { return v[0] != 1; },
                     [&](const Outputs &v) {
                       Outputs next = cond(
                           v[0] % 2 == 0,
                           [&] { return Outputs{floorDivide(v[0], 2)}; },
                           [&] { return Outputs{v[0] * start[1] + 1}; });
                       return Outputs{next[0], v[1] + 1};
                     },
                     {start[0], ops.constant(0)});
  };
  expectBothGive(collatz, {ops.constant(27), ops.constant(3)}, "1 111");
  expectBothGive(collatz, {ops.constant(1), ops.constant(3)}, "1 0");
  expectBothGive(
      [&](const Outputs &x) { return Function(session, collatz).call(x); },
      {ops.constant(6), ops.constant(3)}, "1 8");
}

TEST_F(ControlFlowTest, AValueMayGrowIfItsShapeAllows) {
  auto doubling =
      [&](const std::vector<PartialShape> &shapes) -> Function::Body {
    return [&, shapes](const Outputs &x) {
      return whileLoop([&](const Outputs &v) { return ops.Size(v[0]) < 4; },
                       [&](const Outputs &v) {
                         return Outputs{
                             ops.ConcatV2({v[0], v[0] + 1}, ops.constant(0))};
                       },
                       x, shapes);
    };
  };
  expectBothGive(doubling({PartialShape{-1}}), {ints({0})}, "[0, 1, 1, 2]");
  EXPECT_ERROR(Function(session, doubling({})).call({ints({0})}),
               InvalidArgument, "[1]", "[2]");
}

TEST_F(ControlFlowTest, RefusesWhatDoesNotMatch) {
  auto branch = [&](const Output &predicate, const Outputs &other) {
    return function(session, [&](const Output &p) {
      return cond(
          p, [&] { return Outputs{floats({1})}; }, [&] { return other; });
    })(predicate);
  };
  Output yes = ops.constant(true);
  EXPECT_ERROR(branch(ops.constant(1), {floats({1})}), InvalidArgument,
               "bool scalar");
  EXPECT_ERROR(branch(yes, {}), InvalidArgument, "1 and 0");
  EXPECT_ERROR(branch(yes, {ints({1})}), InvalidArgument, "float32", "int32");
  EXPECT_ERROR(branch(yes, {matrix()}), InvalidArgument, "[1]", "[2,2]");
  EXPECT_EQ(text(branch(~yes, {floats({2, 3})})[0]), "[2, 3]");
  EXPECT_ERROR(whileLoop([&](const Outputs &) { return yes; },
                         [](const Outputs &) { return Outputs(); }, {yes}),
               InvalidArgument, "returns 0");
}

TEST_F(ControlFlowTest, AnEndlessLoopTimesOut) {
  EagerSession hurried =
      EagerSession::options().config({.timeout = 20ms}).build();
  auto spin = function(hurried, [](const Output &x) {
    return whileLoop([](const Outputs &v) { return v[0] > 0; },
                     [](const Outputs &v) { return Outputs{v[0] + 1}; }, {x});
  });
  EXPECT_ERROR(spin(Ops(hurried).constant(1.0f)), DeadlineExceeded,
               "timed out");
}

TEST_F(ControlFlowTest, GradientsCrossBranches) {
  Variable w(ops.constant(3.0f));
  Function::Body slopes = [&](const Outputs &x) {
    GradientTape tape;
    tape.watch(x[0]);
    Output y = cond(
        x[0] > 0, [&] { return Outputs{x[0] * x[0] * w}; },
        [&] { return Outputs{w - x[0]}; })[0];
    w.assign(100);
    Gradients gradients = tape.gradient(y, {x[0], w});
    w.assign(3);
    return Outputs{gradients[0].value(), gradients[1].value()};
  };
  expectBothGive(slopes, {ops.constant(2.0f)}, "12 4");
  expectBothGive(slopes, {ops.constant(-2.0f)}, "-1 1");
}

TEST_F(ControlFlowTest, GradientsCrossLoops) {
  Variable table(floats({2, 3, 5})), trips(ops.constant(0));
  Function::Body slopes = [&](const Outputs &x) {
    GradientTape tape;
    tape.watch(x[0]);
    Outputs last = whileLoop(
        [&](const Outputs &v) { return v[0] < x[1]; },
        [&](const Outputs &v) {
          trips.assignAdd(1);
          Output factor =
              ops.ResourceGather(table.handle(), v[0], DType::Float32);
          return Outputs{v[0] + 1,
                         cond(
                             v[0] == 1, [&] { return Outputs{v[1] * v[1]}; },
                             [&] { return Outputs{v[1] + x[0]}; })[0] *
                             factor};
        },
        {ops.constant(0), x[0]});
    Gradients gradients = tape.gradient(last[1], {x[0], table});
    return Outputs{last[1], gradients[0].value(),
                   gradients[1].value_or(floats({0, 0, 0}))};
  };
  // ((2 x a)^2 b + x) c
  expectBothGive(slopes, {floats({1}), ops.constant(3)},
                 "[245] [485] [240, 80, 49]");
  expectBothGive(slopes, {floats({1}), ops.constant(0)}, "[1] [1] [0, 0, 0]");
  EXPECT_EQ(text(trips), "6");
}

TEST_F(ControlFlowTest, AGradientDoesNotRepeatTheEffectsOfItsBranch) {
  Variable w(ops.constant(3.0f));
  auto through = [&](const std::function<Output()> &branch) {
    return function(session, [&](const Output &p) {
      GradientTape tape;
      return tape
          .gradient(cond(
                        p, [&] { return Outputs{branch()}; },
                        [&] { return Outputs{w}; })[0],
                    {w})[0]
          .value();
    })(ops.constant(true));
  };
  EXPECT_EQ(text(through([&] { return ops.CheckNumerics(w * w, "w"); })), "6");
  EXPECT_ERROR(through([&] { return w * ops.RandomGamma(ints({}), w); }),
               Unimplemented, "RandomGamma");
  EXPECT_EQ(text(through([&] { return ops.Square(w.assignAdd(1)); })), "8");
  EXPECT_EQ(text(w), "4");
}

TEST_F(ControlFlowTest, ALoopHasASecondDerivative) {
  auto curvature = function(session, [&](const Output &x, const Output &n) {
    GradientTape outer, inner;
    outer.watch(x);
    inner.watch(x);
    Output power =
        whileLoop([&](const Outputs &v) { return v[0] < n; },
                  [&](const Outputs &v) { return Outputs{v[0] + 1, v[1] * x}; },
                  {ops.constant(0), ops.constant(1.0f)})[1];
    return outer.gradient(inner.gradient(power, {x})[0].value(), {x})[0]
        .value();
  });
  EXPECT_EQ(text(curvature(ops.constant(2.0f), ops.constant(4))), "48");
  EXPECT_EQ(text(curvature(ops.constant(2.0f), ops.constant(0))), "0");
}

TEST_F(ControlFlowTest, AGradientUsesWhatItsBranchDrew) {
  Variable w(floats({1, 1, 1}));
  auto draw = [&](const Output &sizes) {
    return ops.RandomUniform(sizes, DType::Float32);
  };
  auto error = function(session, [&](const Output &p) {
    GradientTape tape;
    Output y = cond(
        p, [&] { return Outputs{w * draw(ops.Shape(w)) * draw(ints({}))}; },
        [&] { return Outputs{w * draw(ints({1}))}; })[0];
    return ops.Abs(y - tape.gradient(y, {w})[0].value()) < 1e-6;
  });
  for (bool p : {true, false, true})
    EXPECT_EQ(text(error(ops.constant(p))), "[true, true, true]");
}

TEST_F(ControlFlowTest, AnOuterTapeGivesZerosForTheOtherBranch) {
  Variable w(ops.constant(1.0f)), u(ops.constant(1.0f));
  auto choose = function(session, [&](const Output &p) {
    return cond(
        p, [&] { return Outputs{w * 2}; }, [&] { return Outputs{u * 3}; })[0];
  });
  GradientTape tape;
  Output y = choose(ops.constant(true));
  Gradients gradients = tape.gradient(y, {w, u, y});
  EXPECT_EQ(text(gradients[0]) + text(gradients[1]) + text(gradients[2]),
            "201");
}

} // namespace
} // namespace kiln::formats
