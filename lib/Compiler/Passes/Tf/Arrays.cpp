#include "lib/Compiler/Passes/Tf/Arrays.h"

#include "dialects/tf/Builders.h"
#include "dialects/tf/ControlFlowOps.h"
#include "dialects/tf/OptionalOps.h"
#include "dialects/tf/TensorArrayOps.h"

using namespace mlir;

namespace kiln::transforms {

static bool createsArray(Operation *op) {
  return isa<tf::TensorArrayV3Op, tf::StackV2Op>(op);
}

void upgradeArrayOp(Operation *op) {
  const tf::OpDef *form =
      tf::is(op, tf::Fact::Array)
          ? tf::findOpDef(tf::resourceFormOf(op->getName().stripDialect()))
          : nullptr;
  if (!form)
    return;
  OpBuilder builder(op);
  OperationState state(op->getLoc(), ("tf." + form->name).str(),
                       op->getOperands(), op->getResultTypes(),
                       op->getAttrDictionary().getValue());
  // The newer ops also take a limit, or give a flow.
  if (isa<tf::StackOp>(op))
    state.addOperands(Value(tf::createConst(
        builder, op->getLoc(),
        DenseElementsAttr::get(RankedTensorType::get({}, builder.getI32Type()),
                               -1))));
  state.types.resize(form->outputs.size(),
                     UnrankedTensorType::get(builder.getF32Type()));
  op->replaceAllUsesWith(
      builder.create(state)->getResults().take_front(op->getNumResults()));
  op->erase();
}

bool changesArray(Operation *op) {
  return createsArray(op) ||
         isa<tf::TensorArrayWriteV3Op, tf::TensorArrayScatterV3Op,
             tf::TensorArraySplitV3Op, tf::StackPushV2Op, tf::StackPopV2Op>(op);
}

bool usesArray(Operation *op) {
  return changesArray(op) ||
         isa<tf::TensorArrayGradV3Op, tf::TensorArrayReadV3Op,
             tf::TensorArrayGatherV3Op, tf::TensorArrayConcatV3Op,
             tf::TensorArraySizeV3Op, tf::TensorArrayCloseV3Op,
             tf::StackCloseV2Op>(op);
}

LogicalResult Arrays::find(func::FuncOp function) {
  return failure(
      function.walk([&](Operation *op) { return WalkResult(add(op)); })
          .wasInterrupted());
}

LogicalResult Arrays::add(Operation *op) {
  if (!usesArray(op))
    return success();
  Array *array = createsArray(op) ? &arrays.emplace_back(Array{op})
                                  : trace(op->getOperand(0));
  if (!array)
    return tf::emitNodeError(op)
           << "an array that is chosen at run time is not supported";
  if (auto gradient = dyn_cast<tf::TensorArrayGradV3Op>(op))
    array = gradientOf(*array, op, gradient.getSource());
  if (isa<tf::TensorArrayV3Op>(op))
    array->marks = &arrays.emplace_back(Array{op});
  byOp[op] = array;
  return success();
}

Array *Arrays::marksOf(Operation *op) const {
  if (!changesArray(op) &&
      !isa<tf::TensorArrayReadV3Op, tf::TensorArrayGatherV3Op,
           tf::TensorArrayConcatV3Op>(op))
    return nullptr;
  // A loop's condition can hand on nothing but its answer.
  for (Region *region = op->getParentRegion(); region;
       region = region->getParentRegion())
    if (auto loop = dyn_cast<tf::WhileRegionOp>(region->getParentOp());
        loop && region == &loop.getCond())
      return nullptr;
  return byOp.at(op)->marks;
}

/// A handle may come out of a branch whose other side has none.
Array *Arrays::trace(Value handle) const {
  while (auto branch = handle.getDefiningOp<tf::IfRegionOp>()) {
    unsigned number = cast<OpResult>(handle).getResultNumber();
    if (!branch.getElseBranch()
             .front()
             .back()
             .getOperand(number)
             .getDefiningOp<tf::FakeParamOp>())
      return nullptr;
    handle = branch.getThenBranch().front().back().getOperand(number);
  }
  return byOp.lookup(handle.getDefiningOp());
}

Array *Arrays::gradientOf(Array &forward, Operation *op, StringRef source) {
  Array *&gradient = forward.gradients[source];
  if (gradient)
    return gradient;
  gradient = &arrays.emplace_back(Array{op, &forward});
  Operation *outermost = op;
  while (!outermost->getParentOp()->isAncestor(forward.creator))
    outermost = outermost->getParentOp();
  startedBy[outermost].push_back(gradient);
  return gradient;
}

} // namespace kiln::transforms
