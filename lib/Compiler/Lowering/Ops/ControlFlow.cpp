#include "lib/Compiler/Lowering/Shared/ControlFlow.h"
#include "dialects/tf/ControlFlowOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// Non-zero if TensorFlow takes `condition` as true: a scalar must not be
/// zero, and any other tensor must not be empty.
Dim truthOf(TensorBuilder &b, const Lowered &condition) {
  const auto *tensor = std::get_if<Tensor>(&condition);
  if (!tensor)
    b.fail("the condition is not a tensor");
  if (tensor->rank())
    return tensor->size();
  return b.dim(b.cast(*tensor, b.builder.getI1Type()), "the condition");
}

Values lowerWhile(TensorBuilder &b, tf::WhileRegionOp op) {
  return lowerLoop(
      b, b.getAny(op.getInput()),
      [&](const Values &carried) {
        return isNonZero(
            truthOf(b, b.lowerBlock(op.getCond().front(), carried).front()));
      },
      [&](const Values &carried) {
        return b.lowerBlock(op.getBody().front(), carried);
      });
}

Values lowerBranches(TensorBuilder &b, MutableArrayRef<Region> branches,
                     const Dim &index) {
  return lowerChoice(b, branches.size(), index, [&](size_t which) {
    return b.lowerBlock(branches[which].front(), {});
  });
}

} // namespace

void addControlFlowLowerings(Lowerings &lowerings) {
  lowerings.add<tf::WhileRegionOp>(lowerWhile);
  lowerings.add<tf::IfRegionOp>([](TensorBuilder &b, tf::IfRegionOp op) {
    return lowerBranches(b, op->getRegions(),
                         1 - isNonZero(truthOf(b, b.getAny(op.getCond()))));
  });
  lowerings.add<tf::CaseRegionOp>([](TensorBuilder &b, tf::CaseRegionOp op) {
    return lowerBranches(b, op->getRegions(),
                         b.dim(b.get(op.getBranchIndex()), "the index"));
  });
}

} // namespace kiln::lowering
