// Matrix products, and ops on diagonals.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

/// A matrix, or a batch of them, that a product may take transposed.
struct Factor {
  Factor flipped() const { return {matrix, !isFlipped}; }

  Output matrix;
  bool isFlipped = false;
};

/// The two factors whose product is the gradient of `x`, for `index` 0, or of
/// `y`, where `g` is the gradient of their product.
std::pair<Factor, Factor> gradientFactors(size_t index, const Factor &x,
                                          const Factor &y, const Factor &g) {
  auto [left, right] =
      index == 0 ? std::pair(g, y.flipped()) : std::pair(x.flipped(), g);
  return (index == 0 ? x : y).isFlipped
             ? std::pair(right.flipped(), left.flipped())
             : std::pair(left, right);
}

template <size_t Index> Output matMul(const Backward &b) {
  auto [left, right] =
      gradientFactors(Index, {b.input(0), b.attr("transpose_a", false)},
                      {b.input(1), b.attr("transpose_b", false)}, {b.grad()});
  return b.ops.MatMul(
      left.matrix, right.matrix,
      {.transpose_a = left.isFlipped, .transpose_b = right.isFlipped});
}

/// What a batch of matrices is broadcast against by a product with `other`.
PartialShape batchOf(const Output &other) {
  std::optional<Shape> sizes = other.shape().sizes();
  if (!sizes || sizes->size() < 2)
    return PartialShape::unknownRank();
  sizes->resize(sizes->size() - 2);
  sizes->resize(sizes->empty() ? 0 : sizes->size() + 2, 1);
  return *sizes;
}

bool isMatrix(const Output &x) {
  std::optional<Shape> sizes = x.shape().sizes();
  return sizes && sizes->size() == 2;
}

Output stackRows(const Ops &ops, const Output &x, const Integers &shape) {
  return reshape(ops, x, {shape.before(-1).product(), shape.from(-1)});
}

template <size_t Index> Output batchMatMul(const Backward &b) {
  const Output &own = b.input(Index), &other = b.input(1 - Index);
  Factor x{b.input(0), b.attr("adj_x", false)},
      y{b.input(1), b.attr("adj_y", false)}, g{b.grad()};
  (Index == 0 ? y : x).matrix = cast(b.ops, other, *g.matrix.dtype());
  // Weights that a whole batch shares take one product, not one for each
  // matrix.
  bool isShared =
      Index == 1 && !x.isFlipped && isMatrix(own) && !isMatrix(other);
  if (isShared) {
    x.matrix = stackRows(b.ops, x.matrix, shapeOf(other));
    g.matrix = stackRows(b.ops, g.matrix, shapeOf(b.output()));
  }
  auto [left, right] = gradientFactors(Index, x, y, g);
  Output gradient =
      b.ops.BatchMatMulV2(left.matrix, right.matrix,
                          {.adj_x = left.isFlipped, .adj_y = right.isFlipped});
  if (!isShared && b.op.type() != "BatchMatMul")
    gradient = unbroadcast(b.ops, gradient, own, batchOf(other));
  return cast(b.ops, gradient, *own.dtype());
}

/// The later versions of these ops take a band `k`, and some a padding value.
void addDiagonals(Rules &rules, const std::string &version) {
  auto part = [=](const Backward &b, size_t k) {
    if (version.empty())
      return b.ops.MatrixDiagPart(b.grad());
    return applyLike(b, "MatrixDiagPart" + version,
                     {b.grad(), b.input(k), number(b.ops, 0, b.output())},
                     {"align"});
  };
  auto set = [=](const Backward &b, const Output &matrix,
                 const Output &diagonal, size_t k) {
    if (version.empty())
      return b.ops.MatrixSetDiag(matrix, diagonal);
    return applyLike(b, "MatrixSetDiag" + version,
                     {matrix, diagonal, b.input(k)}, {"align"});
  };
  rules["MatrixDiag" + version] =
      byInput([=](const Backward &b) { return part(b, 1); });
  rules["MatrixDiagPart" + version] = byInput([=](const Backward &b) {
    return set(b, b.ops.ZerosLike(b.input(0)), b.grad(), 1);
  });
  rules["MatrixSetDiag" + version] = byInput(
      [=](const Backward &b) {
        return set(b, b.grad(), b.ops.ZerosLike(b.input(1)), 2);
      },
      [=](const Backward &b) { return part(b, 2); });
}

} // namespace

void addMatrixRules(Rules &rules) {
  rules["MatMul"] = analytic(byInput(matMul<0>, matMul<1>));
  for (const char *type : {"BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"})
    rules[type] = byInput(batchMatMul<0>, batchMatMul<1>);
  rules["Cross"] = byInput(
      [](const Backward &b) { return b.ops.Cross(b.input(1), b.grad()); },
      [](const Backward &b) { return b.ops.Cross(b.grad(), b.input(0)); });
  addAdjoints(rules, "Diag", "DiagPart");
  addAdjoints(rules, "MatrixBandPart", "MatrixBandPart");
  for (const char *version : {"", "V2", "V3"})
    addDiagonals(rules, version);
}

} // namespace kiln::gradients
