#include "lib/Compiler/Passes/Prim/Invariance.h"

#include "dialects/tf/TF.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::transforms {

namespace {

/// Whether `op` indexes by a loaded value that no `prim.check` has bounded. It
/// then relies on an earlier `exec.require`, and must not be hoisted above it.
bool trustsData(Operation *op) {
  auto isTrusted = [](Value variable) {
    return !isa<BlockArgument>(variable) &&
           !variable.getDefiningOp<prim::CheckOp>();
  };
  return op
      ->walk([&](prim::IndexedOp access) {
        return WalkResult(
            failure(!isa<prim::IndexOp>(access) &&
                    llvm::any_of(access.getVariables(), isTrusted)));
      })
      .wasInterrupted();
}

} // namespace

bool outgrowsInputs(Operation *op) {
  constexpr int64_t kGrowthByPacking = 4;
  if (!isa<prim::MapOp, prim::EmptyOp>(op))
    return false;
  Dim limit = kMaxSpeculativeBytes;
  for (prim::LoadOp load : loadsOf(op))
    limit += kGrowthByPacking * prim::byteSize(load.getSource().getType());
  return !isNonNegative(limit - prim::byteSize(op->getResult(0).getType()));
}

bool usesSymbols(Operation *op) {
  bool found = false;
  prim::forEachSymbol(op, [&](const Atom &) { found = true; });
  return found;
}

Invariance::Invariance(func::FuncOp function) {
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isInvariant(op))
      tensors.insert(op->getResult(0));
    return prim::isStage(op) ? WalkResult::skip() : WalkResult::advance();
  });
}

bool Invariance::isInvariant(Operation *op) const {
  // The handle of a string lasts for one run.
  if (op->getNumResults() != 1 ||
      isa<tf::StringType>(getElementTypeOrSelf(op->getResult(0))))
    return false;
  if (auto read = dyn_cast<exec::ReadVariableOp>(op))
    return read.getInvariant() && !usesSymbols(op);
  if (!isa<prim::ConstantOp, prim::EmptyOp, prim::ReshapeOp, prim::BitcastOp,
           prim::MapOp, prim::ScatterOp, exec::TransferOp>(op) ||
      !llvm::all_of(op->getOperands(), [&](Value x) { return contains(x); }) ||
      !llvm::all_of(loadsOf(op), [&](prim::LoadOp load) {
        return contains(load.getSource());
      }))
    return false;
  // An op in a loop or a branch may never be reached, so hoisting it must
  // neither make a run fail nor spend much memory.
  if (!isa<func::FuncOp>(op->getParentOp()) &&
      (canFail(op) || outgrowsInputs(op)))
    return false;
  return !usesSymbols(op) && !trustsData(op);
}

} // namespace kiln::transforms
