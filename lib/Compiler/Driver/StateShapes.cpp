#include "lib/Compiler/Driver/StateShapes.h"

#include "dialects/tf/Accumulators.h"
#include "dialects/tf/Variables.h"
#include "lib/Compiler/Import/EntryFunction.h"

using namespace mlir;

namespace kiln::compiler {
namespace {

using runtime::StateName;

struct Declarer {
  std::optional<Shape> observe(const StateName &name) {
    return observed.emplace_back(name, state(name)).shape;
  }

  void declare(tf::VarHandleOp handle) {
    // It stands for another variable in each run.
    if (handle.getContainer() == StringRef(runtime::kArgumentContainer))
      return;
    // The rank of such a variable is not known without reading it, and a read
    // that is made ahead is dropped if only its rank is used.
    if (!handle.getShape().hasRank())
      handle->removeAttr(tf::kInvariantAttr);
    StateName name{StateName::Variable, "", handle.getVariableName()};
    if (std::optional<Shape> held = observe(name)) {
      tf::admitShape(handle, *held);
    } else if (llvm::none_of(handle->getUsers(), [&](Operation *user) {
                 return user->getBlock() == handle->getBlock();
               })) {
      // Reading ahead would fail a run that never reaches a read.
      handle->removeAttr(tf::kInvariantAttr);
    }
    // Code that only replaces the value is right for any.
    if (handle.getShape().hasRank() &&
        !llvm::all_of(
            handle->getUsers(),
            llvm::IsaPred<tf::AssignVariableOp, tf::VarIsInitializedOp>))
      guard.state.push_back(
          {name, import::specOf("", handle.getShape()).shape});
  }

  template <typename Accumulator> void declare(Accumulator op) {
    StateName name{StateName::Accumulator, op.getContainer().str(),
                   tf::accumulatorName(op)};
    std::optional<Shape> held = observe(name);
    if (held)
      op->setAttr(tf::kGradientRankAttr,
                  Builder(op.getContext()).getI64IntegerAttr(held->size()));
    if (TensorType declared = op.getShape();
        !(declared.hasRank() && declared.getRank()) &&
        llvm::any_of(op->getUsers(),
                     llvm::IsaPred<tf::AccumulatorTakeGradientOp,
                                   tf::ResourceAccumulatorTakeGradientOp>))
      guard.state.push_back({name, held});
  }

  const Specialization::State &state;
  runtime::Guard &guard;
  std::vector<runtime::StateShape> observed;
};

} // namespace

std::vector<runtime::StateShape>
declareStateShapes(ModuleOp module, const Specialization::State &state,
                   runtime::Guard &guard) {
  Declarer declarer{state, guard};
  module.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<tf::VarHandleOp, tf::ConditionalAccumulatorOp,
              tf::ResourceConditionalAccumulatorOp>(
            [&](auto each) { declarer.declare(each); });
  });
  return std::move(declarer.observed);
}

} // namespace kiln::compiler
