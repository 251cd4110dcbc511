#include "lib/Execution/State.h"

#include "lib/Execution/HostCalls/Accumulator.h"
#include "runtime/Shapes.h"

namespace kiln::execution {
namespace {

/// Whether a variable has no value, or one of a given shape.
class ShapeTest {
public:
  ShapeTest(std::shared_ptr<runtime::Variable> variable, Shape shape)
      : variable(std::move(variable)), shape(std::move(shape)) {}
  ShapeTest(const ShapeTest &other) : ShapeTest(other.variable, other.shape) {}

  bool operator()() {
    if (variable->shapeVersion() == passed.load(std::memory_order_relaxed))
      return true;
    std::unique_lock lock = variable->lock();
    if (variable->hasValue() &&
        !runtime::admits(shape, variable->value().shape()))
      return false;
    passed.store(variable->shapeVersion(), std::memory_order_relaxed);
    return true;
  }

private:
  std::shared_ptr<runtime::Variable> variable;
  Shape shape;
  /// The version of the variable's shape that last passed.
  std::atomic<uint64_t> passed = 0;
};

} // namespace

std::optional<Shape> shapeHeld(runtime::ResourceManager &resources,
                               const runtime::StateName &name) {
  if (name.kind == runtime::StateName::Accumulator) {
    auto accumulator =
        host::findAccumulator(resources, name.container, name.name);
    std::optional<size_t> rank =
        accumulator ? accumulator->rank() : std::nullopt;
    return rank ? std::optional(Shape(*rank, -1)) : std::nullopt;
  }
  std::shared_ptr variable = resources.variable(name.name);
  std::unique_lock lock = variable->lock();
  return variable->hasValue() ? std::optional(variable->value().shape())
                              : std::nullopt;
}

std::function<bool()> makeStateTest(runtime::ResourceManager &resources,
                                    const runtime::StateShape &condition) {
  if (condition.state.kind == runtime::StateName::Variable)
    return ShapeTest(resources.variable(condition.state.name),
                     *condition.shape);
  return [&resources, condition] {
    return shapeHeld(resources, condition.state) == condition.shape;
  };
}

} // namespace kiln::execution
