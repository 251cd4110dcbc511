#include "dialects/tf/CollectiveOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

template <typename Op> Dim groupSizeOf(TensorBuilder &b, Op op) {
  Dim size = b.dim(b.get(op.getGroupSize(), 0, "group_size"), "group_size");
  b.require({size - 1}, "group_size must be positive, not ", size);
  return b.toSize(size);
}

/// Each callee takes `input`, and then the three keys.
template <typename Op>
Tensor communicate(TensorBuilder &b, Op op, StringRef callee,
                   const Tensor &input, const HostResult &result) {
  if (isa<tf::StringType>(result.dtype))
    b.unsupported("collective ops do not take strings");
  groupSizeOf(b, op);
  return b.callHost(callee,
                    {input, b.get(op.getGroupSize()),
                     b.get(op.getGroupKey(), 0, "group_key"),
                     b.get(op.getInstanceKey(), 0, "instance_key")},
                    {result}, {{"T", TypeAttr::get(dtypeOf(op.getData()))}})[0];
}

/// The processes' inputs, along a new first axis.
template <typename Op> Tensor stack(TensorBuilder &b, Op op) {
  Tensor input = b.get(op.getInput());
  Dims shape = input.shape();
  shape.insert(shape.begin(), groupSizeOf(b, op));
  return communicate(b, op, "CollectiveStack", input, {shape, input.dtype()});
}

Tensor merge(TensorBuilder &b, tf::CollectiveReduceV2Op op) {
  StringRef how = op.getMergeOp();
  // MPI's own minimum and maximum lose NaNs.
  if (how == "Min" || how == "Max")
    return b.reduce(how == "Min" ? Combiner::Min : Combiner::Max, stack(b, op),
                    0, DropDims);
  Tensor wide = b.widen(b.get(op.getInput()));
  return communicate(b, op, "CollectiveReduce", wide,
                     {wide.shape(), wide.dtype()});
}

Tensor lowerReduce(TensorBuilder &b, tf::CollectiveReduceV2Op op) {
  Tensor merged = merge(b, op);
  if (op.getFinalOp() == "Div")
    merged = merged / b.cast(b.get(op.getGroupSize()), merged.dtype());
  return b.cast(merged, dtypeOf(op.getData()));
}

Tensor lowerGather(TensorBuilder &b, tf::CollectiveGatherV2Op op) {
  Dims shape = b.get(op.getInput()).shape();
  if (shape.empty())
    b.fail("a scalar has no axis to join along");
  Tensor stacked = stack(b, op);
  shape.front() = stacked.dim(0) * shape.front();
  return b.reshape(stacked, shape);
}

Tensor lowerSend(TensorBuilder &b, tf::CollectiveBcastSendV2Op op) {
  Tensor input = b.get(op.getInput());
  return communicate(b, op, "CollectiveSend", input,
                     {input.shape(), input.dtype()});
}

Tensor lowerReceive(TensorBuilder &b, tf::CollectiveBcastRecvV2Op op) {
  Tensor shape = b.get(op.getShape(), 1, "shape");
  return communicate(b, op, "CollectiveReceive", shape,
                     {b.sizes(shape), dtypeOf(op.getData())});
}

} // namespace

void addCollectiveLowerings(Lowerings &lowerings) {
  lowerings.add<tf::CollectiveReduceV2Op>(lowerReduce);
  lowerings.add<tf::CollectiveGatherV2Op>(lowerGather);
  lowerings.add<tf::CollectiveBcastSendV2Op>(lowerSend);
  lowerings.add<tf::CollectiveBcastRecvV2Op>(lowerReceive);
}

} // namespace kiln::lowering
