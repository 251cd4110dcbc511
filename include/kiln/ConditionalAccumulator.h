#pragma once

#include "kiln/Ops.h"

namespace kiln {

struct AccumulatorOptions {
  enum class Reduction { Mean, Sum };

  /// The shapes of the gradients that it takes. An empty one stands for any.
  PartialShape shape = PartialShape::unknownRank();
  /// Accumulators with the same container and name are one, in all the sessions
  /// of the process. One without a name is private.
  std::string container = {}, sharedName = {};
  Reduction reduction = Reduction::Mean;
};

/// Sums the gradients of workers that are up to date, until one of them is
/// taken. Copies refer to the same accumulator. Methods throw `Error`, and any
/// number of threads may call them at once.
class ConditionalAccumulator {
public:
  ConditionalAccumulator(const Ops &ops, DType dtype,
                         const AccumulatorOptions &options = {});

  const Output &handle() const { return resource; }

  /// Drops the gradient if `localStep` is behind the global step.
  Operation applyGradient(const Output &gradient, int64_t localStep = 0) const;
  /// Waits for `required` gradients, reduces all that there are, and advances
  /// the global step.
  Output takeGradient(int32_t required) const;
  Output numAccumulated() const;
  Operation setGlobalStep(int64_t step) const;

private:
  Output resource;
  DType dtype;
};

} // namespace kiln
