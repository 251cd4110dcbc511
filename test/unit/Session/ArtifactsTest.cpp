// What a new session takes from the cache on disk, and what it must not.

#include "kiln/Graph.h"
#include "kiln/Ops.h"
#include "kiln/Session.h"
#include "lib/Compiler/Objects/Formulas.h"
#include "test/unit/Formats/FormatsTest.h"

#include <filesystem>
#include <random>

namespace kiln::formats {
namespace {

class ArtifactsTest : public FolderTest {
protected:
  void SetUp() override {
    FolderTest::SetUp();
    if (const char *chosen = std::getenv("TFKILN_CACHE_DIR"))
      outer = chosen;
    setenv("TFKILN_CACHE_DIR", path("cache").c_str(), /*replace=*/1);
  }
  void TearDown() override {
    FolderTest::TearDown();
    if (outer)
      setenv("TFKILN_CACHE_DIR", outer->c_str(), /*replace=*/1);
    else
      unsetenv("TFKILN_CACHE_DIR");
  }

  /// Runs a new session, and notes whether that added to the cache.
  std::string run(const Graph &graph, const Feeds &feeds = {},
                  const SessionOptions &options = {}) {
    size_t before = countEntries();
    std::string result = show(Session(graph, options).run(feeds, {"y"})[0]);
    hasCompiled = countEntries() != before;
    return result;
  }

  size_t countEntries() const {
    std::error_code absent;
    return std::ranges::distance(
        std::filesystem::directory_iterator(path("cache"), absent));
  }

  std::optional<std::string> outer;
  bool hasCompiled = false;
};

/// The sum of `count` elements, of which the last is `last` and the rest one.
void addSum(Graph &graph, int64_t count, float last) {
  std::vector<float> values(count, 1);
  values.back() = last;
  Ops(graph).withName("y").Sum(values, 0);
}

TEST_F(ArtifactsTest, WeightsComeFromTheModelAndNotFromTheCache) {
  Graph first, retrained;
  addSum(first, 2000, 1);
  addSum(retrained, 2000, 5);
  EXPECT_EQ(run(first), "float32[] 2000");
  EXPECT_TRUE(hasCompiled);
  EXPECT_EQ(run(retrained), "float32[] 2004");
  EXPECT_FALSE(hasCompiled);
}

TEST_F(ArtifactsTest, AConstantThatTheCompilerMayReadIsPartOfTheKey) {
  Graph first, other;
  addSum(first, 1024, 1);
  addSum(other, 1024, 5);
  EXPECT_EQ(run(first), "float32[] 1024");
  EXPECT_EQ(run(other), "float32[] 1028");
  EXPECT_TRUE(hasCompiled);
}

TEST_F(ArtifactsTest, NodesThatARunDoesNotNeedAreNoPartOfTheKey) {
  Graph graph;
  addSum(graph, 3, 1);
  run(graph);
  Ops(graph).Neg(1);
  EXPECT_EQ(run(graph), "float32[] 3");
  EXPECT_FALSE(hasCompiled);
}

TEST_F(ArtifactsTest, EachGuardHasItsOwnArtifact) {
  Graph graph;
  Ops ops(graph);
  ops.withName("y").Sum({{1, 2}, {3, 4}},
                        ops.withName("axis").Placeholder(DType::Int32));
  for (bool isCold : {true, false}) {
    EXPECT_EQ(run(graph, {{"axis", Tensor::of<int>({}, {0})}}),
              "int32[2] [4, 6]");
    EXPECT_EQ(hasCompiled, isCold);
    EXPECT_EQ(run(graph, {{"axis", Tensor::of<int>({}, {1})}}),
              "int32[2] [3, 7]");
    EXPECT_EQ(hasCompiled, isCold);
  }
}

TEST_F(ArtifactsTest, AnArtifactIsForTheStateThatItWasCompiledIn) {
  Graph graph;
  Ops ops(graph);
  Output v = ops.VarHandleOp(DType::Float32, PartialShape::unknownRank());
  ops.withName("set").AssignVariableOp(
      v, ops.withName("x").Placeholder(DType::Float32));
  ops.withName("y").Rank(ops.ReadVariableOp(v, DType::Float32));
  for (const Shape &shape : {Shape{2}, Shape{2, 2}, Shape{2}}) {
    SessionOptions options{.resources = Resources()};
    Session(graph, options)
        .run({{"x", Tensor(DType::Float32, shape)}}, {}, {{"set"}});
    EXPECT_EQ(run(graph, {}, options),
              "int32[] " + std::to_string(shape.size()));
  }
  EXPECT_FALSE(hasCompiled);
}

TEST(FormulaTest, MeansWhatItsDimDoes) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a test must repeat.
  std::mt19937 random(1);
  auto below = [&](int limit) {
    return static_cast<int64_t>(random() % limit);
  };
  std::function<Dim(int)> draw = [&](int depth) -> Dim {
    if (!depth)
      return below(2) ? Dim::size(below(3)) : Dim(below(9) - 4);
    Dim a = draw(depth - 1), b = draw(depth - 1);
    return std::array{a + b,     a * b,     floorDiv(a, max(b, 0)),
                      min(a, b), max(a, b), mod(a, max(b, 1))}[below(6)];
  };
  for (int i = 0; i < 300; ++i) {
    Dim dim = draw(3);
    std::array symbols{below(6), below(6), below(6)};
    ASSERT_EQ(compiler::toFormula(dim).evaluate(symbols), dim.evaluate(symbols))
        << dim.str();
  }
}

} // namespace
} // namespace kiln::formats
