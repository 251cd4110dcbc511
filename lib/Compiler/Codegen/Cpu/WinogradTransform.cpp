#include "lib/Compiler/Codegen/Cpu/WinogradTransform.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <map>

using namespace mlir;

namespace kiln::codegen {
namespace {

/// The coefficients, lowest first, of the monic polynomial with these roots.
std::vector<double> polynomialWith(ArrayRef<double> roots, size_t size) {
  std::vector<double> coefficients(size);
  coefficients[0] = 1;
  for (double root : roots)
    for (size_t i = size; i--;)
      coefficients[i] = (i ? coefficients[i - 1] : 0) - root * coefficients[i];
  return coefficients;
}

} // namespace

WinogradTransform::WinogradTransform(ImplicitLocOpBuilder &builder,
                                     int64_t outputs)
    : builder(builder) {
  // The interpolation points, except the last, which is infinity. 0.625 and 1.5
  // lose less to rounding than the usual 1 and 2, and their products are still
  // exact.
  std::vector<double> points{0, 1, -1};
  if (outputs == 4)
    points = {0, 0.625, -0.625, 1.5, -1.5};
  size_t size = points.size() + 1;
  products.rows.assign(outputs, std::vector<double>(size));
  for (auto [k, point] : llvm::enumerate(points)) {
    std::vector<double> others = points;
    others.erase(others.begin() + k);
    double norm = 1;
    for (double other : others)
      norm *= point - other;
    input.rows.push_back(polynomialWith(others, size));
    filter.rows.push_back({1 / norm, point / norm, point * point / norm});
    for (int64_t i = 0; i < outputs; ++i)
      products.rows[i][k] = std::pow(point, i);
  }
  input.rows.push_back(polynomialWith(points, size));
  filter.rows.push_back({0, 0, 1});
  products.rows.back().back() = 1;

  // Opposite points differ only in the sign of their odd powers.
  filter.groups = {0, 1, 0};
  for (size_t i = 0; i < size; ++i) {
    input.groups.push_back(i % 2);
    products.groups.push_back((i + 1) / 2);
  }
}

Value WinogradTransform::sum(SmallVector<Scaled> terms) {
  auto constant = [&](double number) -> Value {
    return arith::ConstantOp::create(builder, builder.getF32FloatAttr(number));
  };
  // Starting with a plain term saves a multiplication.
  if (auto *plain = std::ranges::find(terms, 1.0, &Scaled::scale);
      plain != terms.end())
    std::swap(terms.front(), *plain);
  auto [first, total] = terms.front();
  if (first != 1)
    total = arith::MulFOp::create(builder, constant(first), total);
  for (auto [scale, value] : llvm::drop_begin(terms)) {
    if (scale == 1)
      total = arith::AddFOp::create(builder, total, value);
    else if (scale == -1)
      total = arith::SubFOp::create(builder, total, value);
    else
      total = math::FmaOp::create(builder, constant(scale), value, total);
  }
  return total;
}

Value WinogradTransform::multiply(const Matrix &matrix, const Dim &row,
                                  ArrayRef<Value> vector) {
  Value chosen, position = prim::IndexOp::create(builder, row);
  for (auto [number, coefficients] : llvm::enumerate(matrix.rows)) {
    std::map<int64_t, SmallVector<Scaled>> groups;
    for (auto [scale, group, value] :
         llvm::zip(coefficients, matrix.groups, vector))
      if (scale != 0)
        groups[group].push_back({scale, value});
    SmallVector<Scaled> parts;
    for (auto &[group, terms] : groups) {
      double common = terms.back().scale;
      for (Scaled &term : terms)
        term.scale /= common;
      parts.push_back({common, sum(terms)});
    }
    Value total = sum(parts);
    if (chosen) {
      Value isThis = arith::CmpIOp::create(
          builder, arith::CmpIPredicate::eq, position,
          arith::ConstantOp::create(builder,
                                    builder.getI64IntegerAttr(number)));
      total = arith::SelectOp::create(builder, isThis, total, chosen);
    }
    chosen = total;
  }
  return chosen;
}

Value WinogradTransform::apply(const Matrix &matrix, Element element,
                               const Dim &row, const Dim &column) {
  auto positions = llvm::seq<int64_t>(matrix.groups.size());
  SmallVector<Value> across;
  for (int64_t j : positions)
    across.push_back(
        multiply(matrix, row, llvm::map_to_vector(positions, [&](int64_t i) {
                   return element(i, j);
                 })));
  return multiply(matrix, column, across);
}

} // namespace kiln::codegen
