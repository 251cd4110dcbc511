#include "lib/Api/Graph/NodeShapes.h"
#include "test/unit/Graph/GraphFixture.h"

namespace kiln::formats {
namespace {

class GraphShapes : public GraphFixture {
protected:
  /// How many nodes are compiled to give the shape of each of the graph's
  /// `op`s, in their order.
  int64_t workFor(const std::string &op) {
    proto::GraphDef definition;
    EXPECT_TRUE(definition.ParseFromString(graph.toGraphDef()));
    model::Library library(definition.library());
    llvm::StringMap<size_t> numbers;
    kiln::graph::NodeShapes shapes(definition, library, numbers);
    for (int number = 0; number < definition.node_size(); ++number) {
      numbers[definition.node(number).name()] = number;
      if (definition.node(number).op() == op)
        shapes.of({number, 0});
    }
    return shapes.work();
  }
};

TEST_F(GraphShapes, AConstantNeedsNoCompiler) {
  EXPECT_EQ(ops.constant<int>({1, 2}, {3, 4}).shape().sizes(), (Shape{1, 2}));
  EXPECT_EQ(workFor("Const"), 0);
}

TEST_F(GraphShapes, AQuestionCostsNoMoreInALongChain) {
  constexpr int kLength = 150;
  Output known = ops.Placeholder(DType::Float32, {.shape = Shape{-1, 3}}),
         unknown = input("x"), count = ops.constant(0);
  for (int i = 0; i < kLength; ++i) {
    known = ops.Tanh(known);
    unknown = ops.Exp(unknown);
    count = ops.Neg(count);
  }
  EXPECT_LE(workFor("Tanh"), 2 * kLength);
  EXPECT_LE(workFor("Exp"), 2 * kLength);
  EXPECT_LE(workFor("Neg"), 35 * kLength);
  EXPECT_EQ(known.shape().sizes(), (Shape{-1, 3}));
  EXPECT_FALSE(unknown.shape().sizes());
}

TEST_F(GraphShapes, SizesPassThroughTensorsThatHaveBeenAskedAbout) {
  Output sizes =
      ops.Shape(ops.Placeholder(DType::Float32, {.shape = Shape{2, 3}}));
  Output doubled = ops.AddV2(sizes, sizes);
  EXPECT_EQ(doubled.shape().sizes(), Shape{2});
  EXPECT_EQ(ops.Fill(doubled, ops.constant(1.0f)).shape().sizes(),
            (Shape{4, 6}));
}

TEST_F(GraphShapes, AReferenceIsNotReplacedByItsValue) {
  Output variable = ops.VariableV2({100}, DType::Float32);
  EXPECT_EQ(variable.shape().sizes(), Shape{100});
  EXPECT_EQ(ops.Assign(variable, ops.Tanh(variable)).shape().sizes(),
            Shape{100});
}

} // namespace
} // namespace kiln::formats
