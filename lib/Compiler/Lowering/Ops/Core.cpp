#include "dialects/tf/CoreOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

void lowerConst(TensorBuilder &b, tf::ConstOp op) {
  if (op.getValue().getElementType() != dtypeOf(op))
    b.fail("its value is ", op.getValue().getElementType(), ", not ",
           dtypeOf(op));
  b.set(op, b.constant(op.getValue()));
}

Tensor lowerEnsureShape(TensorBuilder &b, tf::EnsureShapeOp op) {
  Tensor input = b.get(op.getInput());
  TensorType declared = op.getShape();
  if (!declared.hasRank())
    return input;
  Dims expected;
  for (auto [axis, size] : llvm::enumerate(declared.getShape()))
    expected.push_back(size >= 0             ? size
                       : axis < input.rank() ? input.dim(axis)
                                             : -1);
  return b.reshape(input,
                   b.requireSameShape(input.shape(), expected, "shape ",
                                      input.shape(), " is not ", expected));
}

void lowerAssert(TensorBuilder &b, tf::AssertOp op) {
  std::string text = "assertion failed";
  for (Value datum : op.getData())
    if (auto constant = datum.getDefiningOp<tf::ConstOp>())
      if (auto strings = dyn_cast<DenseStringElementsAttr>(constant.getValue()))
        for (StringRef each : strings.getRawStringData())
          text += (" [" + each + "]").str();
  b.require(b.dim(b.get(op.getCondition()), "the condition") - 1, text);
}

} // namespace

void addCoreLowerings(Lowerings &lowerings) {
  lowerings.add<tf::ConstOp>(lowerConst);
  lowerings.add<tf::EnsureShapeOp>(lowerEnsureShape);
  lowerings.add<tf::AssertOp>(lowerAssert);
  lowerings.add<tf::PlaceholderOp>(
      [](TensorBuilder &b, Operation *) { b.fail("it must be fed"); });
  lowerings.add<tf::NoOp, tf::IdentityOp, tf::IdentityNOp, tf::SnapshotOp,
                tf::StopGradientOp, tf::PreventGradientOp, tf::DeepCopyOp,
                tf::PlaceholderWithDefaultOp>(
      [](TensorBuilder &b, Operation *op) {
        for (auto [result, operand] :
             llvm::zip(op->getResults(), op->getOperands()))
          b.set(result, b.getAny(operand));
      });
}

} // namespace kiln::lowering
