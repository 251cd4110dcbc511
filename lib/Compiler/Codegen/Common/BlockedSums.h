// A running float32 sum drifts, and stops growing at 2^24 times its terms. So a
// long one is cut into blocks, whose sums go to float64 totals on the stack.
// Only a counter stands in the way of a sum that turns out to be short.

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

  /// Whether a loop whose steps add so many terms each must be one of `loop`'s,
  /// given that no loop inside it is.
  bool isBlocked(const Dim &steps, const Dim &termsPerStep) const;

  /// A loop over [0, steps), within [0, extent). It may run many times.
  Values loop(const Dim &steps, const Dim &extent, const Dim &termsPerStep,
              mlir::ValueRange sums, Step step);

  /// The whole sums, given what the last loop left.
  Values finish(mlir::ValueRange sums);

private:
  /// Adds the sums to the totals. Both arrays then hold the new totals.
  void carry(mlir::ValueRange sums);
  Dim read(mlir::Value counter);
  mlir::Value slot(mlir::Value array, mlir::Type element, const Dim &number);

  Emitter &e;
  Values zeros;
  /// The terms in a block, or zero if the sums need no blocks.
  int64_t blockLength = 0;
  int64_t lanes = 0;
  /// On the stack: the terms in the sums, and whether there are totals yet.
  mlir::Value pending, hasTotals;
  /// On the stack, with a vector for each sum.
  mlir::Value parts, totals;
};

} // namespace kiln::codegen
