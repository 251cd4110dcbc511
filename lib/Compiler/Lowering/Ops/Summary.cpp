#include "dialects/tf/SummaryOps.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Tensors lowerOfNumbers(TensorBuilder &b, Operation *op) {
  Tensor tags = b.get(op->getOperand(0)), values = b.get(op->getOperand(1));
  if (isa<tf::ScalarSummaryOp>(op))
    b.requireSameShape(tags.shape(), values.shape(), "tags of shape ",
                       tags.shape(), " do not suit values of shape ",
                       values.shape());
  return callNamesake(b, op, {tags, b.cast(values, b.builder.getF64Type())},
                      Dims());
}

Tensors lowerImageSummary(TensorBuilder &b, tf::ImageSummaryOp op) {
  Tensor images = b.get(op.getTensor(), 4, "the images");
  if (!images.dtype().isInteger())
    images = b.cast(images, b.builder.getF32Type());
  return callNamesake(b, op, {b.get(op.getTag()), images}, Dims());
}

} // namespace

void addSummaryLowerings(Lowerings &lowerings) {
  lowerings.add<tf::ScalarSummaryOp, tf::HistogramSummaryOp>(lowerOfNumbers);
  lowerings.add<tf::ImageSummaryOp>(lowerImageSummary);
  lowerings
      .add<tf::AudioSummaryV2Op, tf::TensorSummaryV2Op, tf::MergeSummaryOp>(
          [](TensorBuilder &b, Operation *op) {
            return callNamesake(b, op, Dims());
          });
}

} // namespace kiln::lowering
