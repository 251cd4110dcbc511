#include "kiln/UserOps.h"
#include "kiln/Function.h"
#include "kiln/Operators.h"
#include "kiln/SavedModel.h"
#include "test/unit/Graph/GraphFixture.h"

namespace kiln::formats {
namespace {

using Inputs = std::span<const Tensor>;
using Backward = OpDefinition::Backward;

std::vector<PartialShape> asInputs(const OpNode &,
                                   std::span<const PartialShape> inputs) {
  return {inputs.begin(), inputs.end()};
}

OpDefinition::Kernel passOn(const OpNode &) {
  return
      [](Inputs inputs) { return std::vector(inputs.begin(), inputs.end()); };
}

const OpRegistration scale({
    .name = "Test>Scale",
    .inputs = {"x: float"},
    .outputs = {"y: float"},
    .attrs = {"by: float = 2"},
    .shapes = asInputs,
    .kernel =
        [](const OpNode &node) {
          return [by = node.attr<float>("by")](Inputs inputs) {
            Tensor y = inputs[0];
            for (float &each : y.mutableValues<float>())
              each *= by;
            return std::vector{y};
          };
        },
    .gradient = [](const Backward &b) -> Gradients {
      return {b.upstream[0] * b.node.attr<float>("by")};
    },
});

const OpRegistration counter({
    .name = "TestCounter",
    .outputs = {"count: int32"},
    .isStateful = true,
    .shapes = [](const OpNode &,
                 auto) { return std::vector<PartialShape>{Shape()}; },
    .kernel =
        [](const OpNode &) {
          return [count = std::make_shared<int>()](Inputs) {
            return std::vector{Tensor::of<int>({}, {++*count})};
          };
        },
});

/// Its rank is the value of its input.
const OpRegistration ones({
    .name = "TestOnes",
    .inputs = {"rank: int32"},
    .outputs = {"y: float"},
    .kernel =
        [](const OpNode &) {
          return [](Inputs inputs) {
            Tensor y(DType::Float32, Shape(inputs[0].values<int>()[0], 2));
            std::ranges::fill(y.mutableValues<float>(), 1);
            return std::vector{y};
          };
        },
});

Output apply(const char *type, const Output &x) {
  return Ops(x).opBuilder(type).addInput(x).build().output(0);
}

using UserOps = GraphFixture;

TEST_F(UserOps, RunAndHaveGradientsInGraphs) {
  Output x = ops.Placeholder(DType::Float32, {.shape = Shape{-1}});
  Output y = ops.opBuilder("Test>Scale")
                 .addInput(apply("Test>Scale", x * x))
                 .setAttr("by", 3.F)
                 .build()
                 .output(0);
  EXPECT_EQ(toString(y.shape()), "[?]");
  Feeds feeds{{x.name(), floats({1, 2})}};
  EXPECT_EQ(evaluate(y, feeds), "[6, 24]");
  EXPECT_EQ(evaluate(graph.addGradients({y}, {x})[0].value(), feeds),
            "[12, 24]");
}

TEST_F(UserOps, RunEagerlyAndInLoopsOfSavedFunctions) {
  for (bool isAsync : {false, true}) {
    EagerSession session = EagerSession::options().async(isAsync).build();
    Ops eager(session);
    Output x = eager.constant<float>({2}, {1, 2});
    EXPECT_EQ(abridge((apply("Test>Scale", x + 1) + 1).tensor()), "[5, 7]");
    auto thrice = function(session, [&](const Output &start) {
      return whileLoop([](const Outputs &v) { return v[0] < 3; },
                       [](const Outputs &v) {
                         return Outputs{v[0] + 1, apply("Test>Scale", v[1])};
                       },
                       {eager.constant(0), start})[1];
    });
    GradientTape tape;
    tape.watch(x);
    EXPECT_EQ(abridge(tape.gradient(thrice(x), {x})[0].value().tensor()),
              "[8, 8]");
    saveModel(path("model"), {{"serving_default", thrice.traceFor({x})}});
    EXPECT_EQ(abridge(Session(path("model"))
                          .run({{"input_0", floats({1, 2})}}, {"output_0"})[0]),
              "[8, 16]");
  }
}

TEST_F(UserOps, SurviveTheIr) {
  EagerSession session = EagerSession::create();
  auto twice =
      function(session, [](const Output &x) { return apply("Test>Scale", x); });
  std::string ir = twice.trace({{"x", DType::Float32, Shape{1}}}).toMlir();
  Session loaded(put("model.mlir", ir));
  EXPECT_EQ(
      abridge(loaded.run({{"x", floats({4})}}, {loaded.outputs()[0].name})[0]),
      "[8]");
}

TEST_F(UserOps, KeepTheirStateForEachNodeAndSession) {
  Output first = ops.opBuilder("TestCounter").build().output(0),
         second = ops.opBuilder("TestCounter").build().output(0);
  Output sum = first * 10 + second;
  Session session(graph);
  EXPECT_EQ(abridge(session.run({}, {first.name()})[0]), "1");
  EXPECT_EQ(abridge(session.run({}, {sum.name()})[0]), "21");
  EXPECT_EQ(evaluate(sum), "11");
}

TEST_F(UserOps, NeedNoShapeFunction) {
  Output rank = ops.Placeholder(DType::Int32, {.shape = Shape()});
  Output y = apply("TestOnes", rank) + apply("TestOnes", rank);
  EXPECT_FALSE(y.shape().sizes());
  Session session(graph);
  auto run = [&](int value) {
    return session.run({{rank.name(), Tensor::of<int>({}, {value})}},
                       {y.name()})[0];
  };
  for (int value : {0, 1, 3, 8})
    EXPECT_EQ(run(value).shape(), Shape(value, 2));
  EXPECT_EQ(abridge(run(1)), "[2, 2]");
  EXPECT_ERROR(run(9), Unimplemented, "(TestOnes): a result has rank 9");
}

TEST_F(UserOps, CheckTheirAttributes) {
  registerOp({.name = "TestChecked",
              .inputs = {"x: N * T"},
              .outputs = {"y: N * T"},
              .attrs = {"N: int >= 2", "T: {realnumbertype, string}",
                        "mode: {'a=b', 'c'} = 'a=b'",
                        "flags: list(bool) >= 1 = [true]",
                        "like: shape = { unknown_rank: true }"},
              .shapes = asInputs,
              .kernel = passOn});
  Output text = ops.constant("text"), flag = ops.constant(true);
  auto start = [&](const Outputs &inputs) {
    return ops.opBuilder("TestChecked").addInputList(inputs);
  };
  EXPECT_EQ(
      evaluate(start({text, text}).setAttr("mode", "c").build().output(1)),
      "\"text\"");
  EXPECT_ERROR(start({text}).build(), InvalidArgument,
               "'N' must be at least 2");
  EXPECT_ERROR(start({flag, flag}).build(), InvalidArgument,
               "'T' must be among");
  EXPECT_ERROR(start({text, text}).setAttr("mode", "d").build(),
               InvalidArgument, "'mode' must be among");
  EXPECT_ERROR(
      start({text, text}).setAttr("flags", std::vector<bool>()).build(),
      InvalidArgument, "a length of at least 1");
}

TEST_F(UserOps, BadDefinitionsAreRefused) {
  auto define = [](std::vector<std::string> inputs,
                   std::vector<std::string> attrs,
                   const char *name = "TestBad") {
    registerOp({.name = name,
                .inputs = std::move(inputs),
                .attrs = std::move(attrs),
                .kernel = passOn});
  };
  EXPECT_ERROR(define({}, {}, "MatMul"), AlreadyExists,
               "cannot register 'MatMul'");
  EXPECT_ERROR(define({}, {}, "small"), InvalidArgument, "capital letter");
  EXPECT_ERROR(define({"x: T"}, {}), InvalidArgument, "no attribute 'T'");
  EXPECT_ERROR(define({"x: float", "x: float"}, {}), InvalidArgument,
               "used twice");
  EXPECT_ERROR(define({"x: resource"}, {}), Unimplemented, "tensor of values");
  EXPECT_ERROR(define({}, {"f: func"}), Unimplemented, "cannot be a function");
  for (const char *spec :
       {"", "n", "n: integer", "n: int = x", "n: int >= 2 = 1", "n: float >= 1",
        "n: list(int) = 1", "n: list(list(int))", "n: {float", "n: {}",
        "n: int >= 1 2", "n: {'a'} = 'b'"})
    EXPECT_ERROR(define({}, {spec}), InvalidArgument, "cannot read '");
  EXPECT_ERROR(registerOp({.name = "TestBad"}), InvalidArgument, "no kernel");
  EXPECT_ERROR(ops.opBuilder("TestBad"), NotFound, "TestBad");
}

TEST_F(UserOps, FailuresNameTheNode) {
  auto run = [&](const char *name, const OpDefinition::Kernel &kernel) {
    registerOp({.name = name,
                .inputs = {"x: float"},
                .outputs = {"y: float"},
                .shapes = asInputs,
                .kernel = [=](const OpNode &) { return kernel; }});
    evaluate(apply(name, ops.constant(1.F)));
  };
  using Results = std::vector<Tensor>;
  EXPECT_ERROR(
      run("TestThrows",
          [](Inputs) -> Results { throw std::runtime_error("no luck"); }),
      Unknown, "node 'TestThrows' (TestThrows): no luck");
  EXPECT_ERROR(run("TestNone", [](Inputs) { return Results(); }), Internal,
               "0 tensors for 1 outputs");
  EXPECT_ERROR(run("TestShape", [](Inputs) { return Results{floats({1, 2})}; }),
               InvalidArgument, "the result is float32 [2]");
  EXPECT_ERROR(
      run("TestType", [](Inputs) { return Results{Tensor(DType::Int8, {})}; }),
      InvalidArgument, "the result is int8");
  Output x = ops.constant(1.F);
  EXPECT_ERROR(graph.addGradients({apply("TestNone", x)}, {x}), Unimplemented,
               "TestNone");
}

} // namespace
} // namespace kiln::formats
