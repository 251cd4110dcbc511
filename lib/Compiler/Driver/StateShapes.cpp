#include "lib/Compiler/Driver/StateShapes.h"

#include "dialects/tf/Accumulators.h"
#include "dialects/tf/Variables.h"
#include "lib/Execution/HostCalls/Accumulator.h"
#include "runtime/Shapes.h"

using namespace mlir;

namespace kiln::session {
namespace {

using Test = std::function<bool()>;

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

Test declareShape(tf::VarHandleOp handle, runtime::ResourceManager &resources) {
  // It stands for another variable in each run.
  if (handle.getContainer() == StringRef(runtime::kArgumentContainer))
    return nullptr;
  // The rank of such a variable is not known without reading it, and a read
  // that is made ahead is dropped if only its rank is used.
  if (!handle.getShape().hasRank())
    handle->removeAttr(tf::kInvariantAttr);
  std::shared_ptr variable = resources.variable(handle.getVariableName());
  if (std::unique_lock lock = variable->lock(); variable->hasValue()) {
    tf::admitShape(handle, variable->value().shape());
  } else if (llvm::none_of(handle->getUsers(), [&](Operation *user) {
               return user->getBlock() == handle->getBlock();
             })) {
    // Reading ahead would fail a run that never reaches a read.
    handle->removeAttr(tf::kInvariantAttr);
  }
  // Code that only replaces the value is right for any.
  if (!handle.getShape().hasRank() ||
      llvm::all_of(handle->getUsers(),
                   llvm::IsaPred<tf::AssignVariableOp, tf::VarIsInitializedOp>))
    return nullptr;
  return ShapeTest(std::move(variable), handle.getShape().getShape());
}

template <typename Op>
Test declareRank(Op op, runtime::ResourceManager &resources) {
  auto rankNow = [&resources, container = op.getContainer().str(),
                  name = tf::accumulatorName(op)]() -> std::optional<size_t> {
    auto accumulator = host::findAccumulator(resources, container, name);
    return accumulator ? accumulator->rank() : std::nullopt;
  };
  std::optional<size_t> rank = rankNow();
  if (rank)
    op->setAttr(tf::kGradientRankAttr,
                Builder(op.getContext()).getI64IntegerAttr(*rank));
  if (TensorType declared = op.getShape();
      (declared.hasRank() && declared.getRank()) ||
      llvm::none_of(op->getUsers(),
                    llvm::IsaPred<tf::AccumulatorTakeGradientOp,
                                  tf::ResourceAccumulatorTakeGradientOp>))
    return nullptr;
  return [rankNow, rank] { return rankNow() == rank; };
}

} // namespace

std::vector<Test> declareStateShapes(ModuleOp module,
                                     runtime::ResourceManager &resources) {
  std::vector<Test> tests;
  module.walk([&](Operation *op) {
    if (Test test =
            TypeSwitch<Operation *, Test>(op)
                .Case([&](tf::VarHandleOp handle) {
                  return declareShape(handle, resources);
                })
                .Case<tf::ConditionalAccumulatorOp,
                      tf::ResourceConditionalAccumulatorOp>(
                    [&](auto each) { return declareRank(each, resources); })
                .Default([](Operation *) { return nullptr; }))
      tests.push_back(std::move(test));
  });
  return tests;
}

} // namespace kiln::session
