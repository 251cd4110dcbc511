#pragma once

#include "kiln/Variable.h"

#include <functional>

namespace kiln {

namespace eager {
class Tape;
} // namespace eager

struct TapeOptions {
  /// Whether `gradient` may be called more than once.
  bool persistent = false;
  /// Whether trainable variables are watched once they are read.
  bool watchVariables = true;
};

/// Absent where the target does not depend on the source, or only through
/// integers or assignments.
using Gradients = std::vector<std::optional<Output>>;

/// A gradient that may be zero outside some rows, as that of a gather is.
struct SlicedGradient {
  /// The whole gradient, or else one row for each of `rows`.
  Output values;
  /// A vector of integers. The values of a row that is repeated add up.
  std::optional<Output> rows = {};

  /// The whole gradient of `source`, a tensor or a variable's handle.
  Output dense(const Output &source) const;
};
using SlicedGradients = std::vector<std::optional<SlicedGradient>>;

/// Takes the gradient of each result, and gives that of each source.
using GradientFunction = std::function<Gradients(const std::vector<Output> &)>;

/// Copies of `results`, whose gradient goes to `sources` by way of `backward`,
/// and not through the ops that made them. A source is a tensor or a variable's
/// handle. In a trace or a graph, `backward` is traced at once.
std::vector<Output> withGradient(const std::vector<Output> &results,
                                 const std::vector<Output> &sources,
                                 GradientFunction backward);

/// Records the eager or traced ops that its thread applies to watched tensors,
/// in order to differentiate them. Not thread-safe.
///
///     GradientTape tape;
///     Output loss = ops.Square(w * x - y);
///     w.assignSub(0.1 * *tape.gradient(loss, {w})[0]);
///
/// A tape that is recording also records the work of another tape's `gradient`,
/// and a persistent one that of its own, which gives higher derivatives.
class GradientTape {
public:
  /// What to differentiate by: a tensor or a variable.
  class Source {
  public:
    Source(const Output &tensor) : tensor(tensor) {}
    Source(const Variable &variable) : tensor(variable.handle()) {}

  private:
    friend class GradientTape;
    Output tensor;
  };

  /// Starts to record.
  explicit GradientTape(const TapeOptions &options = {});
  GradientTape(const GradientTape &) = delete;
  GradientTape &operator=(const GradientTape &) = delete;
  ~GradientTape();

  void pause();
  /// Throws FailedPrecondition unless the thread, and the function, branch or
  /// loop that is being traced, are those in which the tape was made.
  void resume();

  void watch(const Source &source);
  /// The handles of the variables that are watched, oldest first.
  std::vector<Output> watchedVariables() const;

  /// The gradient of the sum of the elements of `target`, for each source. A
  /// tape that is not persistent then stops, and drops what it has recorded. An
  /// op that has no gradient gives Unimplemented.
  Gradients gradient(const Output &target, const std::vector<Source> &sources);
  Gradients gradient(const Output &target,
                     const std::vector<Variable> &variables);
  Gradients gradient(const Output &target,
                     std::initializer_list<Source> sources) {
    return gradient(target, std::vector<Source>(sources));
  }
  /// The same for the sum of several targets, each of which is weighted by the
  /// tensor at its position in `weights`, if there is one.
  Gradients weightedGradient(const std::vector<Output> &targets,
                             const Gradients &weights,
                             const std::vector<Source> &sources);
  /// The same, but a gradient that only reaches some rows stays sliced.
  SlicedGradients slicedGradient(const std::vector<Output> &targets,
                                 const Gradients &weights,
                                 const std::vector<Source> &sources);

  /// The derivative of each element of `target` by each element of a source, in
  /// a tensor of the one's shape and then the other's. In a trace it is a loop.
  Gradients jacobian(const Output &target, const std::vector<Source> &sources);
  /// The same within each row of a batch, whose rows must be independent.
  std::optional<Output> batchJacobian(const Output &target,
                                      const Source &source);

private:
  std::shared_ptr<eager::Tape> tape;
};

} // namespace kiln
