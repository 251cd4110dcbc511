// The gradient of a traced branch or loop is another one, made of the reverses
// of its bodies. The forward step gains outputs for what those need.

#pragma once

#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

/// For the outputs of an `If` or a `While`, from `first` on.
BackwardFunction controlFlowBackward(const Output &first);

/// Offers such outputs to this thread's tapes.
void recordControlFlow(const Outputs &outputs);

/// What a gradient knows of the forward step.
struct Forward {
  Step &step() const { return trace.steps[number]; }
  Output output(size_t index) const {
    return trace.tensorAt({number, static_cast<int>(index)});
  }
  /// Zeros for a tensor or a variable, or for a list whose gradient is `like`.
  Output zerosFor(const Output &source, const Output &like) const;
  /// The sizes of a tensor that is to be kept. Throws if its rank is unknown.
  Shape sizesToKeep(const Output &tensor) const;

  Trace &trace;
  int number;
  std::span<const Output> inputs;
  /// For each output.
  Gradients upstream;
  const std::vector<bool> &wanted;
};

SlicedGradients branchGradients(const Forward &forward);
SlicedGradients loopGradients(const Forward &forward);

} // namespace kiln::eager
