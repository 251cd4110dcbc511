#include "dialects/tf/ScatterOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Scalar add(const Scalar &x, const Scalar &y) {
  return x.dtype().isInteger(1) ? x | y : x + y;
}

template <typename... Ops, typename Function>
void addScatter(Lowerings &lowerings, Function combine) {
  lowerings.add<Ops...>([=](TensorBuilder &b, auto op) {
    auto x = b.get(op->getOperands());
    return scatterNd(b, x[0], x[1], x[2], combine,
                     badIndicesPolicy(op.getBadIndicesPolicy()));
  });
}

template <typename... Ops, typename Function>
void addSummingScatter(Lowerings &lowerings, Function combine) {
  lowerings.add<Ops...>([=](TensorBuilder &b, auto op) {
    auto x = b.get(op->getOperands());
    return b.cast(scatterNd(b, widenToAdd(x[0], x[1], x[2]), x[1], x[2],
                            combine,
                            badIndicesPolicy(op.getBadIndicesPolicy())),
                  x[0].dtype());
  });
}

Tensor lowerScatterNd(TensorBuilder &b, tf::ScatterNdOp op) {
  Dims shape = b.sizes(b.get(op.getShape(), 1, "the shape"));
  Tensor indices = b.get(op.getIndices());
  Tensor zeros = b.full(shape, b.accumulatorOf(dtypeOf(op), indices.size()), 0);
  return b.cast(scatterNd(b, zeros, indices, b.get(op.getUpdates()), add,
                          badIndicesPolicy(op.getBadIndicesPolicy())),
                dtypeOf(op));
}

/// `count` slices of the kind that `data` has for each of `indices`.
Dims stackedShape(TensorBuilder &b, const Tensor &data, const Tensor &indices,
                  const Dim &count) {
  ArrayRef<Dim> whole = data.shape();
  b.requireSameShape(Dims(whole.take_front(indices.rank())), indices.shape(),
                     "shape ", data.shape(), " does not start with ",
                     indices.shape());
  Dims shape{count};
  llvm::append_range(shape, whole.drop_front(indices.rank()));
  return shape;
}

SmallVector<Tensor> lowerDynamicPartition(TensorBuilder &b,
                                          tf::DynamicPartitionOp op) {
  Tensor data = b.get(op.getData()), partitions = b.get(op.getPartitions());
  Dim total = partitions.size(), start;
  Tensor rows = b.reshape(data, stackedShape(b, data, partitions, total));
  Dims counts = b.sizes(occurrences(partitions, op->getNumResults()));
  Tensor order = orderOfRows(b.reshape(partitions, {total, 1}));
  return llvm::map_to_vector<0>(counts, [&](const Dim &count) {
    Tensor chosen = b.slice(order, start, {count});
    start = b.addSizes(start, count);
    return b.gather(rows, chosen, 0, 0);
  });
}

template <typename Op> Tensor lowerDynamicStitch(TensorBuilder &b, Op op) {
  auto indices = b.get(op.getIndices()), data = b.get(op.getData());
  Type i64 = b.builder.getI64Type();
  Tensor all = b.concat(llvm::map_to_vector<2>(indices, flatten), 0);
  Dim count = greatestOf(b, all.shape(),
                         [&](Index i) { return convert(all(i), i64) + 1; });
  Tensor merged =
      b.full(stackedShape(b, data[0], indices[0], count), dtypeOf(op), 0);
  for (auto [rows, slices] : llvm::zip(indices, data)) {
    b.requireSameShape(stackedShape(b, slices, rows, count), merged.shape(),
                       "the slices of shapes ", data[0].shape(), " and ",
                       slices.shape(), " differ");
    merged = scatterRows(b, merged, rows, slices, replace);
  }
  return merged;
}

Tensor lowerUnravelIndex(TensorBuilder &b, tf::UnravelIndexOp op) {
  Tensor indices = b.get(op.getIndices());
  if (indices.rank() > 1)
    b.fail("the indices must be a scalar or a vector, not of shape ",
           indices.shape());
  Dims shape = b.sizes(b.get(op.getDims(), 1, "dims"));
  Tensor offsets = flatten(indices);
  requireAll(
      b, offsets.shape(),
      [&](Index i) { return isWithin(b, offsets(i), product(shape)); },
      "an index is outside shape ", shape);
  Tensor columns = b.transpose(unravel(offsets, shape), {1, 0});
  return b.cast(indices.rank() ? columns : flatten(columns), dtypeOf(op));
}

} // namespace

void addScatterLowerings(Lowerings &lowerings) {
  lowerings.add<tf::GatherNdOp>([](TensorBuilder &b, tf::GatherNdOp op) {
    return gatherNd(b, b.get(op.getParams()), b.get(op.getIndices()),
                    badIndicesPolicy(op.getBadIndicesPolicy()));
  });
  lowerings.add<tf::ScatterNdOp>(lowerScatterNd);
  addScatter<tf::TensorScatterUpdateOp>(lowerings, replace);
  addSummingScatter<tf::TensorScatterAddOp, tf::ScatterNdNonAliasingAddOp>(
      lowerings, add);
  addSummingScatter<tf::TensorScatterSubOp>(lowerings, std::minus<>());
  // As in TensorFlow, a NaN neither replaces an element nor is replaced.
  addScatter<tf::TensorScatterMaxOp>(
      lowerings, [](Scalar x, Scalar y) { return select(x < y, y, x); });
  addScatter<tf::TensorScatterMinOp>(
      lowerings, [](Scalar x, Scalar y) { return select(y < x, y, x); });
  lowerings.add<tf::DynamicPartitionOp>(lowerDynamicPartition);
  lowerings.add<tf::DynamicStitchOp, tf::ParallelDynamicStitchOp>(
      [](TensorBuilder &b, auto op) { return lowerDynamicStitch(b, op); });
  lowerings.add<tf::InvertPermutationOp>([](TensorBuilder &b, auto op) {
    return b.cast(invertPermutation(b.get(op.getX(), 1, "the permutation")),
                  dtypeOf(op));
  });
  lowerings.add<tf::UnravelIndexOp>(lowerUnravelIndex);
}

} // namespace kiln::lowering
