#include "dialects/tf/CombinedOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

template <typename Op>
Tensor padAndConvolve(TensorBuilder &b, Op op, const Tensor &images) {
  Tensor padded = b.lowerAs(
      "MirrorPad", {b.cast(images, dtypeOf(op)), b.get(op.getPaddings())},
      dtypeOf(op), {{"mode", op.getModeAttr()}})[0];
  return b.lowerAs(
      "Conv2D", {padded, b.get(op.getFilter())}, dtypeOf(op),
      {{"strides", op.getStridesAttr()}, {"padding", op.getPaddingAttr()}})[0];
}

Tensor lowerResizeAndConvolve(TensorBuilder &b,
                              tf::FusedResizeAndPadConv2DOp op) {
  return padAndConvolve(
      b, op,
      b.lowerAs("ResizeBilinear", {b.get(op.getInput()), b.get(op.getSize())},
                b.builder.getF32Type(),
                {{"align_corners", op.getResizeAlignCornersAttr()}})[0]);
}

struct Normalization {
  template <typename Op>
  Normalization(TensorBuilder &b, Op op)
      : b(b), x(b.widen(b.get(op.getT(), 4, "the input"))) {
    double epsilon = op.getVarianceEpsilon().convertToDouble();
    centred = x - perChannel(op.getM());
    inverse = b.elementwise([&](Scalar v) { return rsqrt(v + epsilon); },
                            perChannel(op.getV()));
    scale = op.getScaleAfterNormalization()
                ? inverse * perChannel(op.getGamma())
                : inverse;
  }

  Tensor perChannel(Value value) const {
    Tensor vector = b.get(value);
    b.requireSameShape(vector.shape(), {x.dim(3)}, "shape ", vector.shape(),
                       " does not have a value for each channel of shape ",
                       x.shape());
    return b.widen(vector);
  }

  TensorBuilder &b;
  Tensor x, centred, inverse, scale;
};

Tensor lowerNormalization(TensorBuilder &b,
                          tf::BatchNormWithGlobalNormalizationOp op) {
  Normalization n(b, op);
  return b.cast(n.centred * n.scale + n.perChannel(op.getBeta()), dtypeOf(op));
}

SmallVector<Tensor>
lowerNormalizationGrad(TensorBuilder &b,
                       tf::BatchNormWithGlobalNormalizationGradOp op) {
  Normalization n(b, op);
  Tensor dy = b.widen(b.get(op.getBackprop()));
  b.requireSameShape(dy.shape(), n.x.shape(), "backprop has shape ", dy.shape(),
                     ", not ", n.x.shape());
  auto sum = [&](const Tensor &x) {
    return b.reduce(Combiner::Sum, x, {0, 1, 2}, DropDims);
  };
  auto times = [&](double factor, const Tensor &x) {
    return b.full({}, x.dtype(), factor) * x;
  };
  Tensor total = sum(dy), moment = sum(dy * n.centred);
  SmallVector<Tensor> results{
      dy * n.scale, times(-1, total * n.scale),
      times(-0.5, moment * n.scale * n.inverse * n.inverse), total,
      op.getScaleAfterNormalization()
          ? moment * n.inverse
          : b.full(total.shape(), total.dtype(), 0)};
  for (Tensor &result : results)
    result = b.cast(result, dtypeOf(op.getDx()));
  return results;
}

} // namespace

void addCombinedLowerings(Lowerings &lowerings) {
  lowerings.add<tf::FusedPadConv2DOp>([](TensorBuilder &b, auto op) {
    return padAndConvolve(b, op, b.get(op.getInput()));
  });
  lowerings.add<tf::FusedResizeAndPadConv2DOp>(lowerResizeAndConvolve);
  lowerings.add<tf::BatchNormWithGlobalNormalizationOp>(lowerNormalization);
  lowerings.add<tf::BatchNormWithGlobalNormalizationGradOp>(
      lowerNormalizationGrad);
}

} // namespace kiln::lowering
