#include "kiln/Saver.h"

#include "kiln/GraphDef.h"
#include "test/unit/Graph/GraphFixture.h"

namespace kiln::formats {
namespace {

/// y = w * x, and `set` makes w what x is.
class SaverTest : public GraphFixture {
protected:
  void assign(const std::vector<float> &values) {
    session.run({{"x", floats(values)}}, {}, {.targets = {set.name()}});
  }

  static std::string product(Session &&other, const char *input = "x",
                             const char *output = "y") {
    return abridge(other.run({{input, floats({10, 100})}}, {output})[0]);
  }

  Session restored(const std::string &checkpoint) {
    Session fresh(graph);
    Saver(graph).restore(fresh, checkpoint);
    return fresh;
  }

  bool exists(const std::string &name) const {
    return std::filesystem::exists(path(name));
  }

  Output x = input("x");
  Output w = ops.withName("w").VarHandleOp(DType::Float32, {2});
  Output y = ops.withName("y").Mul(ops.ReadVariableOp(w, DType::Float32), x);
  Operation set = ops.AssignVariableOp(w, x);
  Session session{graph};
};

TEST_F(SaverTest, KeepsTheLatestCheckpoints) {
  Saver saver(graph, {.maxToKeep = 2});
  for (int step = 1; step <= 3; ++step) {
    assign({static_cast<float>(step), 1});
    EXPECT_EQ(saver.save(session, path("run/model"), step),
              path("run/model-" + std::to_string(step)));
  }
  EXPECT_FALSE(exists("run/model-1.index"));
  EXPECT_FALSE(exists("run/model-1.meta"));
  EXPECT_EQ(product(restored(path("run/model-2"))), "[20, 100]");
  EXPECT_EQ(product(restored(path("run"))), "[30, 100]");
  EXPECT_EQ(product(Session(path("run"))), "[30, 100]");
  EXPECT_EQ(graph.operations().size(), 5);
}

TEST_F(SaverTest, DeletesOnlyWhatItWrote) {
  assign({1, 2});
  for (const char *name : {"best", "last"}) {
    Saver saver(graph, {.maxToKeep = 2});
    for (int step : {0, 1, 2})
      saver.save(session, path(name), step);
  }
  Saver one(graph, {.maxToKeep = 1});
  one.save(session, path("last"), 3);
  one.save(session, path("./last"), 3);
  for (std::string name : {"best-1", "best-2", "last-1", "last-2", "last-3"})
    EXPECT_TRUE(exists(name + ".index")) << name;
  EXPECT_EQ(fileCount(), 16);
}

TEST_F(SaverTest, AnImportedOneKeepsWhatItsFileAsksFor) {
  assign({1, 2});
  std::string first = Saver(graph, {.maxToKeep = 1, .keepEvery = Hours(0)})
                          .save(session, path("first"));
  Graph imported;
  Saver saver = *importMetaGraph(imported, first + ".meta");
  Session other(imported);
  saver.restore(other, first);
  for (int step : {1, 2})
    saver.save(other, path("model"), step);
  EXPECT_TRUE(exists("model-1.index"));
}

TEST_F(SaverTest, CoversMutableTables) {
  Output table = ops.MutableHashTableV2(DType::Int32, DType::Float32);
  Output keys = ops.constant<int>({2}, {3, 4});
  ops.withName("found").LookupTableFindV2(table, keys, ops.constant(0.0f));
  auto found = [](Session &&other) {
    return abridge(other.run({}, {"found"})[0]);
  };
  assign({1, 2});
  Saver(graph, {.variables = {{"w", w}}}).save(session, path("variables"));
  session.run({{"x", floats({5, 6})}}, {},
              {.targets = {ops.LookupTableInsertV2(table, keys, x).name()}});
  Saver saver(graph);
  std::string prefix = saver.save(session, path("model"));
  EXPECT_EQ(found(restored(prefix)), "[5, 6]");
  EXPECT_EQ(found(restored(path("variables"))), "[0, 0]");
  EXPECT_EQ(found(Session(prefix)), "[5, 6]");
  session.saveCheckpoint(path("own"));
  EXPECT_EQ(found(Session(graph, {.model = {.checkpoint = path("own")}})),
            "[5, 6]");
  saver.exportSavedModel(session, path("saved"), {});
  EXPECT_EQ(found(Session(path("saved"))), "[5, 6]");

  Graph imported;
  Session other(imported);
  importMetaGraph(imported, prefix + ".meta")->restore(other, prefix);
  EXPECT_EQ(found(std::move(other)), "[5, 6]");
  EXPECT_ERROR(
      saver.exportFrozenGraph(session, path("f.pb"), {graph.output("found")}),
      FailedPrecondition, "changes a table");
}

TEST_F(SaverTest, ASavedModelHasVariablesThatCameAfterItsSaver) {
  Saver saver(graph);
  Output late = ops.withName("late").VarHandleOp(DType::Float32, {2});
  ops.withName("z").Mul(ops.ReadVariableOp(late, DType::Float32), x);
  ops.withName("without_value").VarHandleOp(DType::Float32, {2});
  session.run({{"x", floats({3, 4})}}, {},
              {.targets = {set.name(), ops.AssignVariableOp(late, x).name()}});
  saver.exportSavedModel(session, path("saved"), {});
  EXPECT_EQ(product(Session(path("saved")), "x", "z"), "[30, 400]");
}

TEST_F(SaverTest, RestoringReachesCodeThatIsCompiledAlready) {
  Saver saver(graph);
  assign({1, 2});
  std::string prefix = saver.save(session, path("model"));
  assign({3, 4});
  Feeds ones = {{"x", floats({1, 1})}};
  EXPECT_EQ(abridge(session.run(ones, {"y"})[0]), "[3, 4]");
  saver.restore(session, prefix);
  EXPECT_EQ(abridge(session.run(ones, {"y"})[0]), "[1, 2]");
}

TEST_F(SaverTest, KeysMayDifferFromNames) {
  assign({1, 2});
  Saver renaming(graph, {.variables = {{"kernel", w}}});
  std::string prefix = renaming.save(session, path("model"));
  EXPECT_ERROR(restored(prefix), NotFound, "'w'", "'kernel'");
  Session fresh(graph);
  renaming.restore(fresh, prefix);
  EXPECT_EQ(product(std::move(fresh)), "[10, 200]");
}

TEST_F(SaverTest, CoversReferenceVariables) {
  Output bias = ops.withName("bias").VariableV2({2}, DType::Float32);
  Output z = ops.withName("z").AddV2(y, bias);
  assign({1, 2});
  session.run({{"x", floats({3, 4})}}, {ops.Assign(bias, x).name()});
  Saver saver(graph);
  std::string prefix = saver.save(session, path("model"));
  saver.exportFrozenGraph(session, path("frozen.pb"), {z});
  EXPECT_EQ(product(restored(prefix), "x", "z"), "[13, 204]");
  EXPECT_EQ(product(Session(prefix), "x", "z"), "[13, 204]");
  EXPECT_EQ(product(Session(path("frozen.pb")), "x", "z"), "[13, 204]");
}

TEST_F(SaverTest, ASavedModelRunsItsInitOp) {
  Operation init = ops.AssignVariableOp(w, ops.constant<float>({2}, {5, 6}));
  assign({1, 2});
  Saver(graph).exportSavedModel(session, path("saved"), {.initOp = init});
  EXPECT_EQ(product(Session(path("saved"))), "[50, 600]");
}

TEST_F(SaverTest, ASessionSavesItself) {
  assign({1, 2});
  session.saveCheckpoint(path("first"));
  Session(graph, {.model = {.checkpoint = path("first")}})
      .saveCheckpoint(path("second"));
  EXPECT_EQ(product(restored(path("second"))), "[10, 200]");
}

TEST_F(SaverTest, ExportsRunOnTheirOwn) {
  assign({1, 2});
  Saver saver(graph);
  saver.exportSavedModel(
      session, path("saved"),
      {.signatures = {{"serving_default", {{{"in", x}}, {{"out", y}}}}}});
  EXPECT_EQ(product(Session(path("saved")), "in", "out"), "[10, 200]");

  saver.exportFrozenGraph(session, path("frozen.pb"), {y});
  EXPECT_EQ(product(Session(path("frozen.pb"))), "[10, 200]");
  Graph frozen;
  EXPECT_EQ(frozen.importFile(path("frozen.pb")).at("w").type(), "Const");

  saver.exportMetaGraph(path("graph.meta"), GraphFormat::Text);
  session.saveCheckpoint(path("values"));
  EXPECT_EQ(product(Session(path("graph.meta"),
                            {.model = {.checkpoint = path("values")}})),
            "[10, 200]");
}

TEST_F(SaverTest, RefusesWhatCannotBeSavedOrRestored) {
  Saver saver(graph);
  EXPECT_ERROR(saver.save(session, path("model")), FailedPrecondition, "'w'");
  EXPECT_EQ(fileCount(), 0);
  EXPECT_ERROR(saver.restore(session, path("absent")), NotFound, "absent");
  EXPECT_ERROR(Saver(graph, {.variables = {{"y", y}}}), InvalidArgument,
               "not a variable");

  assign({1, 2});
  std::string prefix = saver.save(session, path("model"));
  Graph wider;
  Ops(wider).withName("w").VarHandleOp(DType::Float32, {3});
  Session other(wider);
  EXPECT_ERROR(Saver(wider).restore(other, prefix), InvalidArgument, "[2]",
               "[3]");
  EXPECT_ERROR(Saver(wider).exportFrozenGraph(other, path("f.pb"), {y}),
               InvalidArgument, "not part of this graph");
  session.close();
  EXPECT_ERROR(saver.save(session, prefix), FailedPrecondition, "closed");
}

} // namespace
} // namespace kiln::formats
