#include "dialects/tf/VariableScatterOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Scatter.h"
#include "lib/Compiler/Lowering/Shared/StridedSlice.h"
#include "lib/Compiler/Lowering/Shared/Variables.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

using CombineFn = Scalar (*)(const Scalar &, const Scalar &);

Tensor checkDivisors(TensorBuilder &b, const Tensor &divisors) {
  if (!divisors.dtype().isInteger())
    return divisors;
  return b.elementwise(
      [&](const Scalar &x) {
        return b.check(x != 0, x, Message("the updates must not contain 0"));
      },
      divisors);
}

/// The tensor to update in place of a variable's value.
Tensor destinationOf(Operation *op, const Tensor &all, const Tensor &indices,
                     const Tensor &updates) {
  return isa<tf::ResourceScatterAddOp, tf::ResourceScatterNdAddOp,
             tf::ResourceScatterSubOp, tf::ResourceScatterNdSubOp>(op)
             ? widenToAdd(all, indices, updates)
             : all;
}

void lowerRows(TensorBuilder &b, Operation *op, CombineFn combine) {
  Tensor indices = b.get(op->getOperand(1)), updates = b.get(op->getOperand(2));
  if (isa<tf::ResourceScatterDivOp>(op))
    updates = checkDivisors(b, updates);
  updateVariable(b, op->getOperand(0), updates.dtype(), [&](const Tensor &all) {
    if (all.rank() != 0)
      indices = checkIndices(b, indices, all.dim(0));
    return b.cast(scatterRows(b, destinationOf(op, all, indices, updates),
                              indices, updates, combine),
                  all.dtype());
  });
}

/// The sizes of the axes that `indices` picks along. Empty if it is malformed,
/// which `scatterNd` reports.
ArrayRef<Dim> boundsOf(TensorBuilder &b, const Tensor &all,
                       const Tensor &indices) {
  int64_t depth = indices.rank() < 2
                      ? 1
                      : b.constant(indices.dim(-1), "the length of an index");
  return ArrayRef(all.shape()).take_front(depth <= all.rank() ? depth : 0);
}

template <typename Op>
void lowerSlices(TensorBuilder &b, Op op, CombineFn combine) {
  Tensor indices = b.get(op.getIndices()), updates = b.get(op.getUpdates());
  BadIndices policy = badIndicesPolicy(op.getBadIndicesPolicy());
  updateVariable(b, op.getRef(), updates.dtype(), [&](const Tensor &all) {
    if (ArrayRef<Dim> bounds = boundsOf(b, all, indices);
        policy == BadIndices::Fail && !bounds.empty())
      indices = checkIndices(b, indices, bounds);
    return b.cast(scatterNd(b, destinationOf(op, all, indices, updates),
                            indices, updates, combine, policy),
                  all.dtype());
  });
}

void lowerSliceAssign(TensorBuilder &b, tf::ResourceStridedSliceAssignOp op) {
  Tensor value = b.get(op.getValue());
  updateVariable(b, op.getRef(), value.dtype(), [&](const Tensor &all) {
    return StridedSlice::of(b, op, all.shape()).update(all, value);
  });
}

template <typename RowsOp, typename... SlicesOps>
void addScatter(Lowerings &lowerings, CombineFn combine) {
  lowerings.add<RowsOp>(
      [=](TensorBuilder &b, Operation *op) { lowerRows(b, op, combine); });
  lowerings.add<SlicesOps...>(
      [=](TensorBuilder &b, auto op) { lowerSlices(b, op, combine); });
}

} // namespace

void addVariableScatterLowerings(Lowerings &lowerings) {
  addScatter<tf::ResourceScatterUpdateOp, tf::ResourceScatterNdUpdateOp>(
      lowerings, replace);
  addScatter<tf::ResourceScatterAddOp, tf::ResourceScatterNdAddOp>(
      lowerings, operator+);
  addScatter<tf::ResourceScatterSubOp, tf::ResourceScatterNdSubOp>(
      lowerings, operator-);
  addScatter<tf::ResourceScatterMinOp, tf::ResourceScatterNdMinOp>(lowerings,
                                                                   minimum);
  addScatter<tf::ResourceScatterMaxOp, tf::ResourceScatterNdMaxOp>(lowerings,
                                                                   maximum);
  addScatter<tf::ResourceScatterMulOp>(lowerings, operator*);
  addScatter<tf::ResourceScatterDivOp>(lowerings, operator/);
  lowerings.add<tf::ResourceStridedSliceAssignOp>(lowerSliceAssign);
}

} // namespace kiln::lowering
