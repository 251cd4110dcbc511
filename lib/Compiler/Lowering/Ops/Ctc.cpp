#include "dialects/tf/CtcOps.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

template <typename Op> Dim batchOf(TensorBuilder &b, Op op) {
  Tensor logits = b.get(op.getInputs(), 3, "inputs");
  Tensor lengths = b.get(op.getSequenceLength(), 1, "sequence_length");
  return b.requireEqual(logits.dim(1), lengths.dim(0), "there are ",
                        logits.dim(1), " sequences, but ", lengths.dim(0),
                        " lengths");
}

template <typename Op> Tensors lowerDecoder(TensorBuilder &b, Op op) {
  size_t paths = op->getNumResults() / 3;
  SmallVector<Dims> shapes;
  for (const Dims &part : sparseShapes(2))
    shapes.append(paths, part);
  shapes.push_back({batchOf(b, op), paths});
  return callNamesake(b, op, shapes);
}

Tensors lowerLoss(TensorBuilder &b, tf::CTCLossOp op) {
  Tensor indices = b.get(op.getLabelsIndices());
  Dim count = b.get(op.getLabelsValues(), 1, "labels_values").size();
  b.requireSameShape(indices.shape(), {count, 2}, "labels_indices of shape ",
                     indices.shape(), " do not fit ", count, " labels");
  return callNamesake(b, op, {{batchOf(b, op)}, b.get(op.getInputs()).shape()});
}

} // namespace

void addCtcLowerings(Lowerings &lowerings) {
  lowerings.add<tf::CTCGreedyDecoderOp, tf::CTCBeamSearchDecoderOp>(
      [](TensorBuilder &b, auto op) { return lowerDecoder(b, op); });
  lowerings.add<tf::CTCLossOp>(lowerLoss);
}

} // namespace kiln::lowering
