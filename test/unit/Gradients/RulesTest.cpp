#include "lib/Api/Gradients/Gradients.h"
#include "test/unit/Formats/FormatsTest.h"
#include "test/unit/Gradients/Case.h"
#include "test/unit/Gradients/Differentiation.h"

#include <set>

namespace kiln::gradients {
namespace {

using formats::failsWith;

constexpr const char *kModeNames[] = {"eager", "traced", "with unknown sizes",
                                      "with nothing known"};

Ops ops() { return Ops(EagerSession::getDefault()); }

Differentiation differentiate(const Case &c) {
  return {std::bind_front(&Case::apply, c), c.point, c.constants,
          c.takesVariable};
}

testing::AssertionResult isClose(const Tensor &actual, const Tensor &expected,
                                 double tolerance) {
  auto near = [&](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y)) ||
           std::abs(x - y) / (1 + std::abs(y)) <= tolerance;
  };
  if (actual.dtype() == expected.dtype() &&
      actual.shape() == expected.shape() &&
      std::ranges::equal(numbersOf(actual), numbersOf(expected), near))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "got " << actual << ", not " << expected;
}

void expectNumeric(const Differentiation &d,
                   std::initializer_list<Mode> modes) {
  Tensors expected = d.numeric();
  for (Mode mode : modes) {
    SCOPED_TRACE(kModeNames[static_cast<int>(mode)]);
    std::vector<std::optional<Tensor>> actual = d.analytic(mode);
    for (size_t i = 0; i < expected.size(); ++i)
      EXPECT_TRUE(isClose(
          actual[i].value_or(Tensor(expected[i].dtype(), expected[i].shape())),
          expected[i], d.tolerance()))
          << "for tensor " << i;
  }
}

std::string nameOfCase(const testing::TestParamInfo<Case> &info) {
  return info.param.type + "_" + std::to_string(info.index);
}

using Numeric = testing::TestWithParam<Case>;

TEST_P(Numeric, First) {
  Differentiation first = differentiate(GetParam());
  if (GetParam().needsSizes) {
    expectNumeric(first, {Mode::Eager, Mode::Traced});
    EXPECT_ERROR(first.analytic(Mode::UnknownSizes), Unimplemented, "sizes");
    return;
  }
  expectNumeric(first, {Mode::Eager, Mode::Traced, Mode::UnknownSizes,
                        Mode::NothingKnown});
}

TEST_P(Numeric, Second) {
  Differentiation second = differentiate(GetParam()).again();
  if (GetParam().isFirstOrder)
    EXPECT_ERROR(second.analytic(Mode::Eager), Unimplemented, "Grad");
  else
    expectNumeric(second, {Mode::Eager, GetParam().secondNeedsSizes
                                            ? Mode::Traced
                                            : Mode::UnknownSizes});
}

INSTANTIATE_TEST_SUITE_P(Rules, Numeric,
                         testing::ValuesIn(readCases("numeric.txt")),
                         nameOfCase);

using Kinks = testing::TestWithParam<Case>;

TEST_P(Kinks, FollowTensorFlow) {
  Differentiation d = differentiate(GetParam());
  for (Tensor &weight : d.weights)
    weight = Tensor::of(weight.shape(), std::vector(weight.size(), 1.0));
  const std::vector<std::string> &expected = GetParam().expected;
  if (expected.front() == "refused") {
    EXPECT_ERROR(d.analytic(Mode::Eager), Unimplemented, GetParam().type);
    return;
  }
  std::vector<std::optional<Tensor>> actual = d.analytic(Mode::Eager);
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    ASSERT_EQ(actual[i].has_value(), expected[i] != "none")
        << "for tensor " << i;
    if (actual[i])
      EXPECT_TRUE(
          isClose(*actual[i],
                  convertInput(parseTensor(expected[i]), DType::Float64), 1e-7))
          << "for tensor " << i;
  }
}

INSTANTIATE_TEST_SUITE_P(Rules, Kinks,
                         testing::ValuesIn(readCases("kinks.txt")), nameOfCase);

TEST(Rules, EachHasACaseAndIsDocumented) {
  std::set<std::string> tested;
  for (const char *file : {"numeric.txt", "kinks.txt"})
    for (const Case &c : readCases(file))
      tested.insert(c.type);
  std::ifstream file("docs/gradients.md");
  std::string docs(std::istreambuf_iterator<char>(file), {});
  for (const auto &[type, rule] : allRules()) {
    EXPECT_TRUE(tested.contains(type)) << type << " has no case";
    EXPECT_NE(docs.find('`' + type + '`'), std::string::npos)
        << type << " is not in the docs";
  }
}

TEST(Rules, DropoutScalesByItsMask) {
  Output x = ops().Fill(ops().constant<int>({1}, {64}), ops().constant(3.0));
  GradientTape tape;
  tape.watch(x);
  Output keep =
      ops().Floor(ops().RandomUniform(ops().Shape(x), DType::Float64) + 0.5);
  EXPECT_TRUE(isClose(tape.gradient(x * keep * 2, {x})[0].value().tensor(),
                      (keep * 2).tensor(), 0));
}

TEST(Rules, MeanOfHalvesCountsBeyondTheirRange) {
  Output x = ops().Const(Tensor(DType::Float16, {1 << 17}));
  GradientTape tape;
  tape.watch(x);
  Output gradient =
      tape.gradient(ops().Mean(x, ops().constant(0)) * 1024, {x})[0].value();
  EXPECT_EQ(numbersOf(gradient.tensor()).back(), 0x1p-7);
}

TEST(Rules, CheckNumericsChecksTheGradient) {
  Output x = ops().constant(0.0);
  GradientTape tape;
  tape.watch(x);
  Output y = ops().Sqrt(ops().CheckNumerics(x, "layer 1"));
  EXPECT_ERROR(tape.gradient(y, {x}), InvalidArgument,
               "the gradient of: layer 1");
}

TEST(Rules, KnownShapesLeaveNoShapeArithmetic) {
  Variable w(ops().Const(randomTensor(DType::Float32, {3, 2}, 0)));
  Variable bias(ops().Const(randomTensor(DType::Float32, {2}, 1)));
  auto step = function([&](const Output &x) {
    GradientTape tape;
    Gradients gradients =
        tape.gradient(ops().Tanh(matmul(x, w) + bias) * 2, {w, bias});
    return Outputs{gradients[0].value(), gradients[1].value()};
  });
  std::string mlir =
      step.trace({{.dtype = DType::Float32, .shape = Shape{-1, 3}}}).toMlir();
  EXPECT_NE(mlir.find("TanhGrad"), std::string::npos);
  EXPECT_EQ(mlir.find("BroadcastGradientArgs"), std::string::npos);
}

} // namespace
} // namespace kiln::gradients
