#include "dialects/tf/MathGradientOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/BroadcastAxes.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// `gradient` takes elements of y and dy, which do not broadcast.
template <typename... Ops>
void addGradient(Lowerings &lowerings, Scalar (*gradient)(Scalar, Scalar)) {
  lowerings.add<Ops...>([=](TensorBuilder &b, Operation *op) {
    Tensor y = b.get(op->getOperand(0)), dy = b.get(op->getOperand(1));
    b.requireEqual(y.size(), dy.size(), "a gradient of shape ", dy.shape(),
                   " does not fit shape ", y.shape());
    dy = b.reshape(dy, y.shape());
    return b.map(y.shape(), y.dtype(), [&](Index index) {
      Scalar result = y(index);
      return gradient(result, dy(index));
    });
  });
}

SmallVector<Tensor> lowerBroadcastGradientArgs(TensorBuilder &b,
                                               tf::BroadcastGradientArgsOp op) {
  Tensor s0 = b.get(op.getS0(), 1, "s0"), s1 = b.get(op.getS1(), 1, "s1");
  auto list = [&](const Dims &axes) {
    Tensor flags = b.fromDims(axes, {std::ssize(axes)}, s0.dtype());
    return b.cast(nonZeroOffsets(flags), s0.dtype());
  };
  return {list(broadcastAxes(s0, s1)), list(broadcastAxes(s1, s0))};
}

} // namespace

void addMathGradientLowerings(Lowerings &lowerings) {
  addGradient<tf::InvGradOp, tf::ReciprocalGradOp>(
      lowerings, [](Scalar y, Scalar dy) {
        return select(dy == 0, 0, -dy * conjugate(y * y));
      });
  addGradient<tf::RsqrtGradOp>(lowerings, [](Scalar y, Scalar dy) {
    return select(dy == 0, 0, -0.5 * (dy * conjugate(y)) * conjugate(y * y));
  });
  addGradient<tf::SqrtGradOp>(lowerings, [](Scalar y, Scalar dy) {
    return select(dy == 0, 0, 0.5 * dy / conjugate(y));
  });
  // TensorFlow conjugates y for these two before it calls them.
  addGradient<tf::SigmoidGradOp>(
      lowerings, [](Scalar y, Scalar dy) { return dy * y * (1 - y); });
  addGradient<tf::TanhGradOp>(
      lowerings, [](Scalar y, Scalar dy) { return dy * (1 - y * y); });
  lowerings.add<tf::BroadcastGradientArgsOp>(lowerBroadcastGradientArgs);
}

} // namespace kiln::lowering
