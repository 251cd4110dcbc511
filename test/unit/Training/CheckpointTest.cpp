#include "test/unit/Training/TrainingFixture.h"

namespace kiln {
namespace {

using Checkpoints = TrainingFixture;
using Keys = std::vector<std::string>;

TEST_F(Checkpoints, RestoreWhatWasSaved) {
  Variable w(floats({1, 2})), label(ops.constant("cat"));
  Checkpoint checkpoint({{"w", w}, {"label", label}});
  std::string prefix = checkpoint.save(path("new/model"), 7);
  EXPECT_EQ(prefix, path("new/model-7"));
  for (const std::string &name : {prefix, prefix + ".index", path("new")}) {
    // Neither the variable nor its updates may be tied to the file.
    w.assignAdd(floats({1, 1}));
    label.assign(ops.constant("dog"));
    checkpoint.restore(name);
    EXPECT_EQ(show(w), "float32[2] [1, 2]");
    EXPECT_EQ(label.read().item<std::string>(), "cat");
  }
  writeCheckpoint(prefix, {{"w", Tensor(DType::Float32, {2})}});
  EXPECT_EQ(show(w), "float32[2] [1, 2]");
}

TEST_F(Checkpoints, ResumeTrainingExactly) {
  auto train = [&](int steps, bool resumes) {
    Variable w(floats({1, -2}));
    Adam adam(session, {.learningRate = 0.1});
    Checkpoint checkpoint(adam.withState({{"w", w}}));
    if (resumes)
      checkpoint.restore(folder);
    for (int i = 0; i < steps; ++i) {
      adam.minimize([&] { return ops.Square(w * w - 2); }, {w});
      adam.learningRate().assign(adam.learningRate() * 0.9);
    }
    checkpoint.save(path("model"));
    return show(w);
  };
  std::string whole = train(5, false);
  EXPECT_NE(train(2, false), whole);
  EXPECT_EQ(train(3, true), whole);
  EXPECT_EQ(CheckpointReader(folder).keys(),
            Keys({"optimizer/iterations", "optimizer/learning_rate",
                  "optimizer/w/momentum", "optimizer/w/velocity", "w"}));
}

TEST_F(Checkpoints, HoldSlotsOnlyForWhatIsTrained) {
  Variable frozen(floats({1}), {.trainable = false}), count(ops.constant(0));
  Adam adam(session);
  EXPECT_EQ(adam.withState({{"frozen", frozen}, {"count", count}}).size(), 4);
  adam.applyGradients({floats({1})}, {frozen});
  EXPECT_TRUE(adam.withState({{"frozen", frozen}})
                  .contains("optimizer/frozen/velocity"));
  EXPECT_ERROR(adam.withState({{"optimizer/iterations", count}}),
               InvalidArgument, "optimizer/iterations");
}

TEST_F(Checkpoints, KeepTheNewest) {
  EXPECT_FALSE(latestCheckpoint(path("absent")));
  Checkpoint checkpoint({{"w", Variable(floats({1}))}}, {.maxToKeep = 2});
  for (int step = 1; step <= 3; ++step)
    checkpoint.save(path("model"), step);
  EXPECT_EQ(latestCheckpoint(folder), path("model-3"));
  EXPECT_TRUE(CheckpointReader(path("model-2")).contains("w"));
  EXPECT_ERROR(CheckpointReader(path("model-1")), NotFound, "model-1");
  EXPECT_EQ(fileCount(), 5);
}

TEST_F(Checkpoints, LeaveThoseOfOtherNames) {
  for (const char *name : {"best", "last"})
    for (int step = 1; step <= 3; ++step)
      Checkpoint({{"w", Variable(floats({1}))}}, {.maxToKeep = 2})
          .save(path(name), step);
  EXPECT_TRUE(CheckpointReader(path("best-2")).contains("w"));
  EXPECT_EQ(fileCount(), 9);
}

TEST_F(Checkpoints, FollowTheObjectGraph) {
  // As Keras saves a model with its optimiser, whose paths give the keys.
  ObjectGraph objects = {{{{"model", 1}, {"optimizer", 2}}},
                         {{{"a.b", 3}}},
                         {{{"_iterations", 4},
                           {"_learning_rate", 5},
                           {"_trainable_variables", 6},
                           {"momentums", 7}}},
                         {.key = "variable"},
                         {.key = "steps"},
                         {.key = "rate"},
                         {{{"0", 3}}},
                         {{{"0", 8}}},
                         {.key = "slot"}};
  auto write = [&] {
    writeCheckpoint(path("model"),
                    {{kObjectGraphKey, encodeObjectGraph(objects)},
                     {"variable", Tensor::of<float>({1}, {7})},
                     {"steps", Tensor::of<int64_t>({}, {3})},
                     {"rate", Tensor::of<float>({}, {0.5})},
                     {"slot", Tensor::of<float>({1}, {2})}});
  };
  write();
  for (const char *key :
       {"model/a.b", "model/a..b/.ATTRIBUTES/VARIABLE_VALUE"}) {
    Variable w(floats({0}));
    SGD sgd(session, {.momentum = 0.9});
    Checkpoint(sgd.withState({{key, w}})).restore(path("model"));
    EXPECT_EQ(show(w), "float32[1] [7]");
    EXPECT_EQ(show(sgd.slots(w).at("momentum")), "float32[1] [2]");
    EXPECT_EQ(sgd.iterations().read().item<int64_t>(), 3);
  }
  Checkpoint astray({{"model/c", Variable(floats({0}))}});
  EXPECT_ERROR(astray.restore(path("model")), NotFound, "model/c");
  objects[1].children[0].second = 9;
  write();
  EXPECT_ERROR(astray.restore(path("model")), DataLoss, "object graph");
}

TEST_F(Checkpoints, HaveAnObjectGraphIfTheirKeysAreTensorFlows) {
  Variable w(floats({1}));
  std::string key = "model/w/.ATTRIBUTES/VARIABLE_VALUE";
  CheckpointReader reader(Checkpoint({{key, w}}).save(path("model")));
  EXPECT_EQ(reader.keys(), Keys({kObjectGraphKey, key}));
  EXPECT_EQ(reader.objects().at(2).key, key);
}

TEST_F(Checkpoints, RestoreAllOrNothing) {
  writeCheckpoint(path("model"), {{"a", Tensor::of<float>({1}, {5})},
                                  {"b", Tensor::of<float>({2}, {6, 7})}});
  Variable a(floats({1}));
  auto restore = [&](const std::string &key, const Variable &variable) {
    Checkpoint({{"a", a}, {key, variable}}).restore(path("model"));
  };
  EXPECT_ERROR(restore("c", a), NotFound, "'c'");
  EXPECT_ERROR(restore("b", Variable(floats({0}))), InvalidArgument, "'b'",
               "[2]", "[1]");
  EXPECT_ERROR(restore("b", Variable(ops.constant<int>({2}, {0, 0}))),
               InvalidArgument, "int32");

  Variable loose(floats({0}), {.shape = Shape{-1}});
  std::string name = "model.data-00000-of-00001", whole = get(name),
              damaged = whole;
  damaged.back() ^= 1;
  put(name, damaged);
  EXPECT_ERROR(restore("b", loose), DataLoss, "'b'");
  EXPECT_EQ(show(a), "float32[1] [1]");

  put(name, whole);
  restore("b", loose);
  EXPECT_EQ(show(a), "float32[1] [5]");
  EXPECT_EQ(show(loose), "float32[2] [6, 7]");
}

TEST_F(Checkpoints, ReachATraceThatExists) {
  Variable w(floats({1}));
  Checkpoint checkpoint({{"w", w}});
  checkpoint.save(path("model"));
  auto twice = function(session, [&] { return w * 2; });
  w.assign(floats({5}));
  EXPECT_EQ(show(twice()), "float32[1] [10]");
  checkpoint.restore(folder);
  EXPECT_EQ(show(twice()), "float32[1] [2]");
}

TEST_F(Checkpoints, RefuseMisuse) {
  NamedVariables named = {{"w", Variable(floats({1}))}};
  Checkpoint checkpoint(named);
  EXPECT_ERROR(checkpoint.save(""), InvalidArgument, "path");
  EXPECT_ERROR(checkpoint.save(folder + "/"), InvalidArgument, "name");
  EXPECT_ERROR(checkpoint.restore(folder), NotFound, "no checkpoint");
  EXPECT_ERROR(recordCheckpoint(path("absent")), NotFound, "absent");
  EXPECT_ERROR(Checkpoint(named, {.maxToKeep = -1}), InvalidArgument,
               "maxToKeep");
  EXPECT_ERROR(Checkpoint({{"", named.at("w")}}).save(path("model")),
               InvalidArgument, "no name");
  EXPECT_ERROR(function(session, [&] { checkpoint.save(path("model")); })(),
               FailedPrecondition, "traced");
  Graph graph;
  EXPECT_ERROR(Checkpoint({{"w", Variable(Ops(graph).constant(1))}}),
               InvalidArgument, "Saver");
  EXPECT_EQ(fileCount(), 0);
}

} // namespace
} // namespace kiln
