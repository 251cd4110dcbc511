#pragma once

#include "kiln/Tensor.h"
#include "runtime/ResourceManager.h"
#include "runtime/RunContext.h"

#include <list>

namespace kiln::host {

/// Sums the gradients that are not stale until a run takes them. Thread-safe. A
/// call that throws changes nothing.
class Accumulator {
public:
  enum class Reduction { Mean, Sum };

  /// `shape` may have negative sizes, or be absent, where any will do.
  Accumulator(DType dtype, std::optional<Shape> shape, Reduction reduction);

  /// Drops the gradient if `localStep` is behind the global step.
  void apply(int64_t localStep, const Tensor &gradient);
  /// Waits for its turn and for `required` gradients, then reduces all that
  /// there are, and advances the global step. The result must fit `shape`.
  Tensor take(int32_t required, DType dtype, const std::optional<Shape> &shape,
              const runtime::RunContext &run);
  int32_t count() const;
  void setGlobalStep(int64_t step);

  /// That of the gradients held or last taken, or else the declared one.
  std::optional<size_t> rank() const;

private:
  void requireDType(DType given) const;

  const DType type;
  const std::optional<Shape> declaredShape;
  const Reduction reduction;

  mutable std::mutex mutex;
  std::condition_variable_any changed;
  Tensor sum;
  int32_t numGradients = 0;
  int64_t globalStep = 0;
  std::optional<size_t> lastRank;
  /// The number of gradients that each waiting take requires, oldest first.
  std::list<int32_t> waiting;
};

/// The accumulator of that name that `resources` holds, or else that another
/// session shares, or else the result of `create`, if given. `resources` then
/// holds it too. A name that starts with "_" is not shared.
std::shared_ptr<Accumulator> findAccumulator(
    runtime::ResourceManager &resources, std::string_view container,
    std::string_view name,
    const std::function<std::shared_ptr<Accumulator>()> &create = {});

} // namespace kiln::host
