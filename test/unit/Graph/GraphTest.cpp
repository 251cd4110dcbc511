// Building nodes with `opBuilder`, and running them.

#include "kiln/Function.h"
#include "test/unit/Graph/GraphFixture.h"

#include <set>
#include <thread>

namespace kiln::formats {
namespace {

using GraphTest = GraphFixture;

TEST_F(GraphTest, BuildsAndRunsANode) {
  Operation product = graph.opBuilder("MatMul", "product")
                          .addInput(ops.constant<float>({1, 2}, {1, 2}))
                          .addInput(ops.constant<float>({1, 2}, {3, 4}))
                          .setAttr("transpose_b", true)
                          .build();
  EXPECT_EQ(product.type(), "MatMul");
  EXPECT_EQ(product.output(0).name(), "product:0");
  EXPECT_EQ(product.output(0).dtype(), DType::Float32);
  EXPECT_TRUE(graph.output("product:0").is(product.output(0)));
  EXPECT_EQ(evaluate(product.output(0)), "[[11]]");
}

TEST_F(GraphTest, NamesAreUnique) {
  EXPECT_EQ(input("Mark").name(), "Mark:0");
  EXPECT_EQ(input("Mark_2").name(), "Mark_2:0");
  EXPECT_EQ(input("Mark").name(), "Mark_1:0");
  EXPECT_EQ(input("Mark").name(), "Mark_3:0");
  EXPECT_EQ(graph.opBuilder("NoOp").build().name(), "NoOp");
  EXPECT_ERROR(input("a b"), InvalidArgument, "'a b'");
  EXPECT_ERROR(input("_a"), InvalidArgument, "'_a'");
}

TEST_F(GraphTest, ARefusedNodeLeavesNoTrace) {
  Output x = input("x"), n = ops.constant(1);
  Graph other;
  Output foreign = Ops(other).constant(1.0f);
  auto builder = [&](const char *type) { return graph.opBuilder(type, "y"); };

  EXPECT_ERROR(builder("Matmul"), NotFound, "'Matmul'");
  EXPECT_ERROR(builder("AddV2").addInput(x).build(), InvalidArgument,
               "takes 2");
  EXPECT_ERROR(builder("AddV2").addInput(x).addInput(n).build(),
               InvalidArgument, "'y'", "int32", "float32");
  EXPECT_ERROR(builder("Softmax").addInput(n).build(), InvalidArgument,
               "float32 or float64, not int32");
  EXPECT_ERROR(builder("Neg").addInputList({x, x}).build(), InvalidArgument,
               "not a list");
  EXPECT_ERROR(builder("Neg").addInput(foreign).build(), InvalidArgument,
               "not part of this graph");
  EXPECT_ERROR(builder("NoOp").addControlInput(foreign.operation()).build(),
               InvalidArgument, "not part of this graph");
  EXPECT_ERROR(builder("Cast").addInput(x).build(), InvalidArgument, "DstT");
  EXPECT_ERROR(builder("Const").build(), InvalidArgument, "'y'");
  EXPECT_ERROR(builder("Squeeze")
                   .addInput(x)
                   .setAttr("squeeze_dims", std::vector{1.0f})
                   .build(),
               InvalidArgument, "squeeze_dims");
  EXPECT_EQ(graph.operations().size(), 2);
  EXPECT_EQ(builder("NoOp").build().name(), "y");
}

TEST_F(GraphTest, LookUpsSayWhatIsMissing) {
  input("pixels");
  EXPECT_ERROR(graph.operation("pixel"), NotFound, "mean 'pixels'?");
  EXPECT_ERROR(graph.output("pixels:1"), OutOfRange, "no output 1");
  EXPECT_ERROR(graph.output("pixels:-1"), OutOfRange, "no output -1");
}

TEST_F(GraphTest, ControlInputsOrderEffects) {
  Output v = ops.VarHandleOp(DType::Float32, {});
  Operation set = ops.AssignVariableOp(v, ops.constant(2.0f));
  Operation add =
      ops.withControlInputs({set}).AssignAddVariableOp(v, ops.constant(3.0f));
  EXPECT_EQ(v.dtype(), std::nullopt);
  EXPECT_EQ(
      evaluate(ops.withControlInputs({add}).ReadVariableOp(v, DType::Float32)),
      "5");
}

TEST_F(GraphTest, WritesBinaryAndText) {
  ops.withName("y").withDevice("/device:CPU:0").Neg(input("x"));
  graph.write(path("graph.pb"));
  graph.write(path("graph.pbtxt"), GraphFormat::Text);
  EXPECT_EQ(get("graph.pb"), graph.toGraphDef());
  EXPECT_NE(get("graph.pbtxt").find("device: \"/device:CPU:0\""),
            std::string::npos);
  for (const char *name : {"graph.pb", "graph.pbtxt"})
    EXPECT_EQ(abridge(Session(path(name)).run({{"x", floats({2})}}, {"y"})[0]),
              "[-2]");
}

TEST_F(GraphTest, ASessionSeesLaterNodesAndOutlivesItsGraph) {
  auto owned = std::make_unique<Graph>();
  Session session(*owned);
  Ops build(*owned);
  Output v = build.VarHandleOp(DType::Int32, {});
  session.run(
      {}, {},
      {.targets = {build.AssignVariableOp(v, build.constant(7)).name()}});
  Output read = build.ReadVariableOp(v, DType::Int32);
  owned.reset();
  EXPECT_EQ(abridge(session.run({}, {read.name()})[0]), "7");
}

TEST_F(GraphTest, GradientsPassThroughLoopsAndStopWhereAsked) {
  Output x = ops.withName("x").Placeholder(DType::Float32, {.shape = Shape{1}});
  Output cube =
      whileLoop([&](const Outputs &v) { return ops.Less(v[0], 2); },
                [&](const Outputs &v) {
                  return Outputs{ops.AddV2(v[0], 1), ops.Mul(v[1], x)};
                },
                {ops.constant(0), x})[1];
  Output y = ops.Mul(cube, x);
  Feeds feeds = {{"x", floats({2})}};
  EXPECT_EQ(evaluate(graph.addGradients({y}, {x})[0].value(), feeds), "[32]");
  EXPECT_EQ(
      evaluate(graph.addGradients({y}, {x}, {}, {cube})[0].value(), feeds),
      "[8]");
}

TEST_F(GraphTest, ThreadsBuildAtOnce) {
  constexpr int kThreads = 4, kNodes = 500;
  Output x = input("x");
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i)
    threads.emplace_back([&] {
      for (int node = 0; node < kNodes; ++node)
        ops.Neg(x);
    });
  threads.clear();
  std::set<std::string> names;
  for (const Operation &op : graph.operations())
    names.insert(op.name());
  EXPECT_EQ(names.size(), 1 + kThreads * kNodes);
}

TEST_F(GraphTest, RunErrorsHaveTensorFlowsCodes) {
  ops.withName("y").Neg(input("x"));
  Session session(graph);
  Tensor one = floats({1});
  Feeds feeds = {{"x", one}};
  EXPECT_ERROR(session.run(feeds, {}), InvalidArgument, "fetch or a target");
  EXPECT_ERROR(session.run({}, {"y"}), InvalidArgument, "'x'");
  EXPECT_ERROR(session.run({{"x", one}, {"x:0", one}}, {"y"}), InvalidArgument,
               "twice");
  EXPECT_ERROR(session.run(feeds, {}, {.targets = {"z"}}), NotFound, "'z'");
  EXPECT_ERROR(session.run(feeds, {"z"}), InvalidArgument, "'z'");
  EXPECT_ERROR(session.run({{"z", one}}, {"y"}), InvalidArgument, "'z'");
  EXPECT_ERROR(session.run(feeds, {"y:1"}), OutOfRange, "no output 1");
  EXPECT_ERROR(session.run({{"x:1", one}}, {"y"}), OutOfRange, "no output 1");
  EXPECT_ERROR(session.run(feeds, {"^y"}), OutOfRange, "'^y'");
  EXPECT_TRUE(session.run(feeds, {}, {.targets = {"^y"}}).empty());
  EXPECT_EQ(abridge(session.run(feeds, {"x"})[0]), "[1]");
}

} // namespace
} // namespace kiln::formats
