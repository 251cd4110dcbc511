// Arithmetic, slicing and printing. The values are TensorFlow's.

#include "test/unit/Eager/EagerFixture.h"

namespace kiln::formats {
namespace {

using OperatorsTest = EagerFixture;

TEST_F(OperatorsTest, NumbersTakeTheDTypeOfTheTensor) {
  EXPECT_EQ(show(2 * floats({1, 2}) - 0.5), "float32[2] [1.5, 3.5]");
  EXPECT_EQ(show(ops.constant<int64_t>(1) + 2), "int64[] 3");
  EXPECT_ERROR(ints({1}) + 0.5, InvalidArgument, "int32");
  EXPECT_ERROR(ops.constant<uint8_t>(1) + 300, InvalidArgument, "uint8");
}

TEST_F(OperatorsTest, AnOpGivesNumbersTheDTypeThatItNeeds) {
  EXPECT_EQ(show(ops.Sum(matrix(), 0)), "float32[2] [4, 6]");
  EXPECT_EQ(show(ops.Maximum(2, floats({1, 3}))), "float32[2] [2, 3]");
  EXPECT_EQ(show(ops.Range(0, 1, 0.5)), "float32[2] [0, 0.5]");
  EXPECT_EQ(show(ops.Fill({2}, int64_t{7})), "int64[2] [7, 7]");
  EXPECT_EQ(show(ops.ConcatV2({floats({1}), {2, 3}}, 0)),
            "float32[3] [1, 2, 3]");
  EXPECT_EQ(show(ops.Add("a", "b")), show(ops.constant("ab")));
  EXPECT_ERROR(ops.Mul(ints({1}), 0.5), InvalidArgument, "int32");
  EXPECT_ERROR(ops.Sqrt(4), InvalidArgument, "input 'x' must be", "not int32");
}

TEST_F(OperatorsTest, ListsAreStacked) {
  EXPECT_EQ(text(ops.Reshape(matrix(), {1, 4})), "[[1, 2, 3, 4]]");
  EXPECT_EQ(text(ops.Reshape(matrix(), Shape{4})), "[1, 2, 3, 4]");
  EXPECT_EQ(text(ops.Reshape(matrix(), {ops.constant(1), -1})),
            "[[1, 2, 3, 4]]");
  EXPECT_EQ(show(ops.Reshape(floats({5}), {})), "float32[] 5");
  EXPECT_EQ(text(ops.Pad(floats({5}), {{1, 0}})), "[0, 5]");
  EXPECT_ERROR(ops.Neg({{1, 2}, {3}}), InvalidArgument, "must be alike");

  Variable v(floats({0, 0}));
  EXPECT_EQ(show(v.assign({1, 2})[1]), "float32[] 2");
}

TEST_F(OperatorsTest, AnOpGivesTheSameBitsOnceItsKernelsAreOptimised) {
  Output x = ops.Reshape(ops.Sin(ops.Range(0, 33 * 33, 1.0)), {33, 33});
  auto compute = [&] {
    Tensor y = ops.Softmax(matmul(ops.Erf(x), x)).tensor();
    return std::vector(y.values<float>().begin(), y.values<float>().end());
  };
  std::vector<float> first = compute();
  int64_t before = compilations();
  for (int i = 0; i < 4100; ++i)
    ASSERT_EQ(compute(), first) << i;
  EXPECT_EQ(compilations(), before);
}

TEST_F(OperatorsTest, DivisionIsPythons) {
  EXPECT_EQ(show(ints({-7, 7}) / 2), "float64[2] [-3.5, 3.5]");
  EXPECT_EQ(text(floorDivide(ints({-7, 7}), 2)), "[-4, 3]");
  EXPECT_EQ(text(ints({-7, 7}) % 2), "[1, 1]");
  EXPECT_EQ(text(pow(floats({3}), 2)), "[9]");
}

TEST_F(OperatorsTest, ComparesAndCombines) {
  Output x = ints({1, 2, 3});
  EXPECT_EQ(text((x > 1) & ~(x == 3)), "[false, true, false]");
  EXPECT_EQ(text((x <= 1) | (x >= 3)), text((x != 2) ^ (x < 0)));
  EXPECT_EQ(text((x & 2) | (~x ^ -1)), "[1, 2, 3]");
  EXPECT_EQ((ops.constant("a") + ops.constant("b")).item<std::string>(), "ab");
}

TEST_F(OperatorsTest, SlicesAsNumPyDoes) {
  Output x =
      ops.Reshape(ops.Range(ops.constant(0), ops.constant(12), ops.constant(1)),
                  ints({3, 4}));
  EXPECT_EQ(text(x[-1]), "[8, 9, 10, 11]");
  EXPECT_EQ(text(x[{Range{1, 3}, 0}]), "[4, 8]");
  EXPECT_EQ(text(x[{ops.constant(1), Range{.step = -2}}]), "[7, 5]");
  EXPECT_EQ(show(x[{NewAxis(), Ellipsis(), 1}]), "int32[1,3] [[1, 5, 9]]");
  EXPECT_ERROR(x[3], InvalidArgument, "3");
  EXPECT_ERROR(x.item<int32_t>(), InvalidArgument, "[3,4]");
}

TEST_F(OperatorsTest, Prints) {
  std::ostringstream stream;
  stream << floats({1, 2.5});
  function(session, [&](const Output &x) { stream << "; " << -x; })(matrix());
  EXPECT_EQ(stream.str(), "float32 [2] = [1, 2.5]; float32 [2,2] Neg:0");
}

} // namespace
} // namespace kiln::formats
