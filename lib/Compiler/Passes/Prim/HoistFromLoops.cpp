// Upstream's code motion moves only what is pure, and a stage is not: it reads
// symbols, and its loads may count on a check earlier in the loop.

#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Prim/Invariance.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "runtime/StopScope.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_HOISTFROMLOOPSPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

/// Whether `bound` is not negative wherever `condition` is not.
bool implies(const Dim &condition, const Dim &bound) {
  return llvm::any_of(bound.terms(), [&](const Term &term) {
    return isNonNegative(bound - std::abs(term.coefficient) * condition);
  });
}

/// Whether a load is within its tensor, whatever the symbols are.
bool isInBounds(prim::LoadOp load) {
  Dims index = load.getIndex(), shape = prim::shapeOf(load.getSource());
  if (index.size() != shape.size())
    shape = {product(shape)};
  auto holds = [conditions = load.getConditions()](const Dim &bound) {
    return isNonNegative(bound) || llvm::any_of(conditions, [&](const Dim &x) {
             return implies(x, bound);
           });
  };
  return llvm::all_of(llvm::zip(index, shape), [&](auto pair) {
    auto [position, size] = pair;
    return holds(position) && holds(size - 1 - position);
  });
}

/// Whether `op` does no harm even if the loop never runs, or fails first.
bool canRunEarly(Operation *op) {
  if (isa<prim::ReshapeOp, prim::BitcastOp>(op))
    return prim::byteSize(op->getResult(0).getType()) ==
           prim::byteSize(op->getOperand(0).getType());
  auto map = dyn_cast<prim::MapOp>(op);
  // What a scatter updates would have to be copied in each step.
  return map && !canFail(map) && !outgrowsInputs(map) &&
         llvm::all_of(map.getExtents(), isNonNegative) &&
         llvm::none_of(map->getUsers(), llvm::IsaPred<prim::ScatterOp>) &&
         llvm::all_of(loadsOf(map), isInBounds);
}

void hoistFrom(scf::WhileOp loop, const Invariance &invariance) {
  DenseSet<int64_t> changing;
  for (const Dim &symbol : symbolsSetWithin(loop))
    changing.insert(symbol.asAtom()->id);
  auto isOutside = [&](Value tensor) {
    return !loop->isAncestor(tensor.getParentBlock()->getParentOp());
  };
  for (Operation &op :
       llvm::make_early_inc_range(loop.getAfterBody()->without_terminator())) {
    runtime::StopScope::poll();
    if (op.getNumResults() != 1 || isa<scf::WhileOp, scf::IfOp>(op) ||
        !llvm::all_of(op.getOperands(), isOutside) ||
        !llvm::all_of(loadsOf(&op), [&](prim::LoadOp load) {
          return isOutside(load.getSource());
        }))
      continue;
    bool changes = false;
    prim::forEachSymbol(&op, [&](const Atom &symbol) {
      changes |= changing.contains(symbol.id);
    });
    if (!changes && (isa<prim::ConstantOp, exec::ReadVariableOp>(op)
                         ? invariance.contains(&op)
                         : canRunEarly(&op)))
      op.moveBefore(loop);
  }
}

struct HoistFromLoopsPass : impl::HoistFromLoopsPassBase<HoistFromLoopsPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      SmallVector<scf::WhileOp> loops;
      function.walk([&](scf::WhileOp loop) { loops.push_back(loop); });
      if (loops.empty())
        continue;
      Invariance invariance(function);
      for (scf::WhileOp loop : loops)
        hoistFrom(loop, invariance);
    }
  }
};

} // namespace
} // namespace kiln::transforms
