// Functions as files, and files as functions. The oracle has TensorFlow load
// them.

#include "lib/Model/Formats/Checkpoint.h"
#include "test/unit/Eager/EagerFixture.h"

namespace kiln::formats {
namespace {

class SavingTest : public EagerFixture {
protected:
  Variable w{floats({2, 3}), {.name = "w"}};
  /// x * w * w, by a loop.
  ConcreteFunction predict =
      function(session, [this](const Output &x) {
        return whileLoop(
            [](const Outputs &v) { return v[0] < 2; },
            [this](const Outputs &v) { return Outputs{v[0] + 1, v[1] * w}; },
            {ops.constant(0), x})[1];
      }).trace({{"x", DType::Float32, Shape{-1, 2}}});
};

TEST_F(SavingTest, ASavedModelHasItsOwnVariables) {
  Variable count(ops.constant(0), {.name = "the count"});
  ConcreteFunction bump = function(session, [&] {
                            w.assignAdd(floats({1, 1}));
                            return count.assignAdd(1).read();
                          }).trace({});
  saveModel(path("model"),
            {{"serving_default", {predict, {"y"}}}, {"bump", bump}});
  w.assign(floats({0, 0}));

  LoadedModel model(session, path("model"));
  EXPECT_EQ(model.signatures(),
            (std::vector<std::string>{"bump", "serving_default"}));
  EXPECT_EQ(model.outputs()[0].shape, (Shape{-1, 2}));
  EXPECT_EQ(text(model({{"x", matrix()}}).at("y")), "[[4, 18], [12, 36]]");
  EXPECT_EQ(text(model.withSignature("bump")({}).at("output_0")), "1");
  EXPECT_EQ(text(model({{"x", matrix()[Range{1}]}}).at("y")), "[[27, 64]]");
  EXPECT_EQ(text(w) + text(count), "[0, 0]0");
}

TEST_F(SavingTest, ASavedModelHoldsTheVariablesThatItIsGiven) {
  // Its key is the name of the variable that the function uses.
  Variable spare(floats({8}), {.name = "w"});
  saveModel(path("model"), {{"serving_default", predict}}, {{"w", spare}});
  Session loaded(path("model"));
  EXPECT_EQ(abridge(loaded.run({{"x", matrix().tensor()}}, {"output_0"})[0]),
            "[[4, 18], [12, 36]]");
  Checkpoint values(path("model/variables/variables"));
  EXPECT_EQ(abridge(values.read("w")), "[8]");
  EXPECT_EQ(abridge(values.read("w_1")), "[2, 3]");
}

TEST_F(SavingTest, ALoadedModelNeedsNoneOfItsFiles) {
  Variable large(floats(std::vector<float>(100000, 7)));
  ConcreteFunction last =
      function(session, [&] { return large.read()[99999]; }).trace({});
  saveModel(path("model"), {{"serving_default", predict}, {"last", last}});
  LoadedModel model(session, path("model"));
  for (const char *name : {"saved_model.pb", "variables/variables.index",
                           "variables/variables.data-00000-of-00001"})
    std::filesystem::resize_file(path("model/") + name, 0);
  EXPECT_EQ(text(model.withSignature("last")({}).at("output_0")), "7");
}

TEST_F(SavingTest, AGraphDefIsFrozen) {
  predict.writeGraphDef(path("graph.pbtxt"), GraphFormat::Text);
  EXPECT_EQ(get("graph.pbtxt").find("VarHandleOp"), std::string::npos);
  EXPECT_EQ(abridge(Session(path("graph.pbtxt"))
                        .run({{"x", matrix().tensor()}}, {"output_0"})[0]),
            "[[4, 18], [12, 36]]");
}

TEST_F(SavingTest, TheMlirOfAFunctionLoads) {
  ConcreteFunction f =
      function(session, [&](const Output &x) {
        return ops.Relu(x - floats(std::vector<float>(2000, 1)))[0];
      }).trace({{"x", DType::Float32, Shape()}});
  EXPECT_EQ(text(LoadedModel(session, put("f.mlir", f.toMlir()))(
                     {{"x", ops.constant(3.0f)}})
                     .at("output_0")),
            "2");
}

TEST_F(SavingTest, RefusesWhatWouldBeLost) {
  Output table = ops.MutableHashTableV2(DType::Int32, DType::Int32);
  ConcreteFunction size =
      function(session, [&] { return ops.LookupTableSizeV2(table); }).trace({});
  ConcreteFunction silent =
      function(session, [&] { w.assignAdd(w); }).trace({});
  EXPECT_ERROR(saveModel(path("model"), {{"f", size}}), Unimplemented,
               "cannot be saved");
  EXPECT_ERROR(saveModel(path("model"), {{"f", silent}}), InvalidArgument,
               "returns nothing");
  EXPECT_ERROR(saveModel(path("model"), {{"f", {predict, {"a", "b"}}}}),
               InvalidArgument, "key");
  EXPECT_ERROR(saveModel(path("model"), {}), InvalidArgument, "signature");
  EXPECT_EQ(fileCount(), 0);
}

TEST_F(SavingTest, ALoadedModelIsTracedAndTrained) {
  saveModel(path("model"), {{"serving_default", predict}});
  LoadedModel model(session, path("model"));
  Output x = matrix();
  auto run = [&] { return model({{"x", x}}).at("output_0"); };
  EXPECT_EQ(text(function(session, run)()), "[[4, 18], [12, 36]]");
  {
    GradientTape tape;
    tape.watch(x);
    EXPECT_EQ(text(tape.gradient(run(), {x})[0]), "[[4, 9], [4, 9]]");
  }
  std::vector<Variable> variables;
  for (const auto &[key, variable] : model.variables())
    variables.push_back(variable);
  SGD(session, {.learningRate = 0.0625}).minimize(run, variables);
  EXPECT_EQ(text(variables.at(0)) + text(w), "[1, 0.75][2, 3]");
  EXPECT_EQ(text(run()), "[[1, 1.125], [3, 2.25]]");
}

TEST_F(SavingTest, ALoadedModelNeedsItsInputsAndItsSession) {
  saveModel(path("model"), {{"serving_default", predict}});
  LoadedModel model(session, path("model"));
  Output x = matrix();
  EXPECT_ERROR(model({}), InvalidArgument, "'x'");
  session.close();
  EXPECT_ERROR(model({{"x", x}}), FailedPrecondition, "closed");
}

} // namespace
} // namespace kiln::formats
