// The arithmetic of Winograd's minimal filtering with three taps, by the
// Cook-Toom construction, written out for the body of a map.

#pragma once

#include "dialects/prim/Prim.h"

namespace kiln::codegen {

class WinogradTransform {
public:
  static constexpr int64_t kTaps = 3;
  using Element = llvm::function_ref<mlir::Value(int64_t row, int64_t column)>;

  /// A tile has `outputs`, which is two or four, along each side.
  WinogradTransform(mlir::ImplicitLocOpBuilder &builder, int64_t outputs);

  /// Each gives one element of a square of float32, transformed along both
  /// sides. The code computes every candidate and selects by `row` and
  /// `column`, so it is cheap only where their loops are unrolled.
  mlir::Value ofInput(Element element, const Dim &row, const Dim &column) {
    return apply(input, element, row, column);
  }
  mlir::Value ofFilter(Element element, const Dim &row, const Dim &column) {
    return apply(filter, element, row, column);
  }
  mlir::Value ofProducts(Element element, const Dim &row, const Dim &column) {
    return apply(products, element, row, column);
  }

private:
  struct Matrix {
    std::vector<std::vector<double>> rows;
    /// A group number for each column. The terms of a group are summed first,
    /// so that different rows can share that partial sum.
    std::vector<int64_t> groups;
  };
  struct Scaled {
    double scale;
    mlir::Value value;
  };

  mlir::Value apply(const Matrix &matrix, Element element, const Dim &row,
                    const Dim &column);
  mlir::Value multiply(const Matrix &matrix, const Dim &row,
                       llvm::ArrayRef<mlir::Value> vector);
  mlir::Value sum(llvm::SmallVector<Scaled> terms);

  mlir::ImplicitLocOpBuilder &builder;
  Matrix input, filter, products;
};

} // namespace kiln::codegen
