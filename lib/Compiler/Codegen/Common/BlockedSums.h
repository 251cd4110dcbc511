// A running float32 sum drifts, and stops growing at 2^24 times its terms. So a
// long sum is cut into blocks of terms, and each block's sum is added to a
// float64 total on the stack. A sum that turns out to be short at run time pays
// only for counting its terms.

#pragma once

#include "lib/Compiler/Codegen/Common/Emitter.h"

namespace kiln::codegen {

/// Emits the loop in which some sums of one reduction take their terms.
class BlockedSums {
public:
  using Values = Emitter::Values;
  using Step = llvm::function_ref<Values(const Dim &, mlir::ValueRange)>;

  /// Each sum starts as one of `initial`, and takes `terms` terms in all.
  BlockedSums(Emitter &emitter, prim::ReduceOp reduce, const Dim &terms,
              mlir::ValueRange initial);

  /// Whether this loop of a reduction is the one to emit with `loop`: one of
  /// its steps fits in a block, but all of them together may not.
  bool isBlocked(const Dim &steps, const Dim &termsPerStep) const;

  /// Emits a loop over [0, steps), within [0, extent), that moves the sums to
  /// the totals whenever a block is full. It may be nested in other loops of
  /// the reduction, as the count of terms carries over.
  Values loop(const Dim &steps, const Dim &extent, const Dim &termsPerStep,
              mlir::ValueRange sums, Step step);

  /// The final sums: `sums`, as the last loop left them, plus the totals.
  Values finish(mlir::ValueRange sums);

private:
  /// Adds `sums` to `totals`, and copies the new totals to `parts`.
  void carry(mlir::ValueRange sums);
  Dim read(mlir::Value counter);
  mlir::Value slot(mlir::Value array, mlir::Type element, const Dim &number);

  Emitter &e;
  Values zeros;
  /// The terms in a block, or zero if the sums need no blocks.
  int64_t blockLength = 0;
  int64_t lanes = 0;
  /// Counters on the stack: how many terms have been added since the last
  /// `carry`, and whether there has been a `carry` at all.
  mlir::Value pending, hasTotals;
  /// Arrays on the stack, with a vector for each sum: `parts` in the sums' own
  /// type, and `totals` in float64.
  mlir::Value parts, totals;
};

} // namespace kiln::codegen
