// Reverse-mode differentiation of a trace, which branches, loops, calls on a
// tape and calls in a graph all use.

#pragma once

#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

/// The trace that takes the gradients of another's results, and gives those of
/// its sources.
class Reverse {
public:
  /// What is known of a gradient.
  using Seed = std::optional<Trace::Parameter>;

  /// `seeds` is for each result. A source is a tensor that enters `forward`,
  /// which must be finished, and may gain steps and outputs of steps.
  Reverse(Trace &forward, const std::vector<Seed> &seeds,
          const Outputs &sources, bool isInLoop = false);

  /// The seed for a tensor, or for a list whose gradient is like `gradient`.
  static Trace::Parameter seedFor(const Output &tensor, DType dtype,
                                  const PartialShape &gradient);

  /// Builds its ops, given a tensor for each seed and then for each residual.
  SlicedGradients apply(const Outputs &arguments) const;

  /// The gradients as it recorded them, which tell their kinds and shapes.
  SlicedGradients recorded;
  /// What it needs of the forward trace, and the eager tensors that it uses.
  Outputs residuals;

private:
  std::shared_ptr<Trace> trace;
};

/// Each tensor of `gradients`, and the reverse of that.
Outputs flatten(const SlicedGradients &gradients);
SlicedGradients unflatten(const SlicedGradients &like,
                          llvm::ArrayRef<Output> tensors);

/// The tensor that enters as each argument, if the trace uses it.
std::vector<std::optional<Output>> argumentsOf(Trace &trace, size_t count);

/// The position of the argument that `tensor` is, if it is one.
std::optional<size_t> argumentOf(const Output &tensor);

} // namespace kiln::eager
