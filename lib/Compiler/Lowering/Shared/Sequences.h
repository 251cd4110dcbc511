// Counting, searching and running totals: the steps by which ops find sizes and
// positions that depend on data. Positions and counts are int64.

#pragma once

#include "lib/Compiler/Lowering/Shared/Scatter.h"

namespace kiln::lowering {

/// How many indices of `extents` satisfy `holds`. If `holds` gives integers
/// rather than booleans, their sum.
Dim countOf(TensorBuilder &b, const Dims &extents, ElementFn holds);
/// The greatest of zero and the integers that `element` gives.
Dim greatestOf(TensorBuilder &b, const Dims &extents, ElementFn element);

/// Fails, now or at run time, unless `holds` at every index of `extents`. Work
/// on constants may be hoisted above this check, so do not rely on it to keep
/// an index in bounds.
template <typename... Parts>
void requireAll(TensorBuilder &b, const Dims &extents, ElementFn holds,
                const Parts &...parts) {
  b.require(-countOf(b, extents, [&](Index index) { return ~holds(index); }),
            parts...);
}
/// Fails unless a vector of integers starts at zero or above and never falls.
void requireAscending(TensorBuilder &b, const Tensor &vector,
                      llvm::StringRef role);

/// Inside an `ElementFn`: an element, or `otherwise` if any of the conditions
/// is negative.
Scalar elementOr(const Tensor &tensor, Index index,
                 llvm::ArrayRef<Dim> conditions, const Scalar &otherwise);

/// The vector 0, 1, ..., count - 1.
Tensor iota(TensorBuilder &b, const Dim &count);
Tensor flatten(const Tensor &tensor);
/// The matrix of the coordinates in `shape` of a vector of row-major offsets.
Tensor unravel(const Tensor &offsets, const Dims &shape);

struct ScanOptions {
  /// Whether an element is left out of its own result.
  bool exclusive = false;
  bool reverse = false;
  /// The result where there is nothing to combine.
  double identity = 0;
};

/// Combines each element with all those before it along an axis.
Tensor cumulate(const Tensor &tensor, int64_t axis, Combine combine,
                const ScanOptions &options = {});

/// `cumulate` with addition. Workers can share even a single long column.
Tensor runningSum(const Tensor &tensor, int64_t axis,
                  const ScanOptions &options = {});

/// The offsets of the elements that are not zero.
Tensor nonZeroOffsets(const Tensor &tensor);

/// How often each of 0, 1, ..., count - 1 occurs. Any other value is an error.
Tensor occurrences(const Tensor &ids, const Dim &count);

/// A matrix of `count` rows of `size` bins, to which each of a vector of values
/// adds its weight in its row. If there are no weights, each counts one.
Tensor countBins(const Tensor &rows, const Tensor &values, const Dim &count,
                 const Tensor &size, const Tensor &weights, bool binary);

/// A binary search at each index of `shape`: how many of the positions below
/// `length` satisfy `precedes`, which must hold up to some position only.
Tensor partitionPoint(
    TensorBuilder &b, const Dims &shape, const Dim &length,
    llvm::function_ref<Scalar(Index index, const Dim &position)> precedes);

/// The stable order that sorts the rows of an integer matrix.
Tensor orderOfRows(const Tensor &matrix);
/// The distinct rows of an integer matrix, in sorted order.
struct Groups {
  explicit Groups(const Tensor &matrix);
  Dim count() const { return firsts.size(); }

  /// Where each group first appears, and the group of every row.
  Tensor firsts, ids;
};
/// The inverse of a permutation. Anything else is an error.
Tensor invertPermutation(const Tensor &permutation);

} // namespace kiln::lowering
