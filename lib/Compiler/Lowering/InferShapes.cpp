#include "dialects/tf/CoreOps.h"
#include "dialects/tf/Simplify.h"
#include "lib/Compiler/Lowering/FunctionLowering.h"
#include "lib/Compiler/Lowering/Passes.h"
#include "lib/Compiler/Lowering/ShapeFolding.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace kiln::lowering {

#define GEN_PASS_DEF_INFERSHAPESPASS
#include "lib/Compiler/Lowering/Passes.h.inc"

namespace {

/// The tensor that `value` became, or null if it is a list or a handle, or was
/// never lowered.
Value loweredTensor(const TensorBuilder &b, Value value) {
  const auto *tensor = std::get_if<Tensor>(b.lookup(value));
  return tensor && tensor->dtype() == getElementTypeOrSelf(value)
             ? tensor->value()
             : nullptr;
}

void refineType(Value value, Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  value.setType(RankedTensorType::get(type.getShape(), type.getElementType()));
}

void foldToConst(Value result, Value tensor) {
  std::optional<Dims> elements = knownElements(tensor);
  if (!elements || !llvm::all_of(*elements, std::mem_fn(&Dim::isConstant)))
    return;
  OpBuilder builder(result.getDefiningOp());
  auto constant =
      tf::ConstOp::create(builder, result.getLoc(), result.getType(), {});
  constant.setValueAttr(
      elementsAttr(cast<RankedTensorType>(result.getType()), *elements));
  result.replaceAllUsesWith(constant);
}

void refineOp(const TensorBuilder &b, Operation *op) {
  for (Region &region : op->getRegions())
    for (Value argument : region.getArguments())
      if (Value tensor = loweredTensor(b, argument))
        refineType(argument, tensor);
  for (Value result : op->getResults()) {
    Value tensor = loweredTensor(b, result);
    if (!tensor)
      continue;
    refineType(result, tensor);
    if (!isa<tf::ConstOp>(op))
      foldToConst(result, tensor);
  }
}

struct InferShapesPass : impl::InferShapesPassBase<InferShapesPass> {
  void runOnOperation() override {
    auto refine = [](func::FuncOp main, OwningOpRef<func::FuncOp> &,
                     TensorBuilder &b) {
      main.getBody().walk([&](Operation *op) { refineOp(b, op); });
      tf::updateResultTypes(main);
      tf::removeDeadCode(main);
    };
    if (failed(lowerMain(getOperation(), refine)))
      signalPassFailure();
  }
};

} // namespace
} // namespace kiln::lowering
