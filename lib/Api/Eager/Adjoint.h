#pragma once

#include "lib/Api/Eager/Reverse.h"
#include "lib/Api/Eager/Traced.h"

namespace kiln::eager {

/// A function as two: one that also gives what its gradient needs, and that
/// gradient.
struct Adjoint {
  /// Extends `function`, which nothing else may use. `sources` enter it.
  Adjoint(std::shared_ptr<Trace> function, const Outputs &sources);

  /// The tensors for `reverse` to take. `outputs` are what `forward` has given
  /// for `arguments`. Where a gradient is absent, zeros stand in.
  Outputs argumentsOfReverse(llvm::ArrayRef<Output> arguments,
                             llvm::ArrayRef<Output> outputs,
                             const Gradients &upstream) const;

  /// Its results are the function's, and then the residuals that it computes.
  const std::shared_ptr<Trace> forward;
  const size_t numResults;
  const Reverse reverse;
};

/// An `Adjoint` as two compiled programs. Thread-safe.
class TapedFunction : public std::enable_shared_from_this<TapedFunction> {
public:
  /// `wanted` is for each argument, and then each capture.
  TapedFunction(const Traced &function, const std::vector<bool> &wanted);

  /// Runs it, and offers it to this thread's tapes. `inputs` are the arguments
  /// and the captures.
  Outputs call(const Outputs &inputs) const;

private:
  const Traced &backwardFor(const std::vector<bool> &wanted,
                            const Outputs &given) const;

  /// The positions of the wanted inputs.
  std::vector<size_t> positions;
  std::optional<Adjoint> adjoint;
  std::optional<Traced> forward;
  mutable std::mutex mutex;
  mutable std::map<std::vector<bool>, Traced> backward;
};

} // namespace kiln::eager
