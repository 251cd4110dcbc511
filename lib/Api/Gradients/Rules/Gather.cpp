// Ops that move slices to or from the places that a tensor of indices names.
// Their gradients are dense.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

/// Adds each slice of the gradient to the place in input 0 that it came from.
Output ungather(const Backward &b, const Output &indices, const Integers &axis,
                int64_t batchRank) {
  Integers shape = shapeOf(b.input(0));
  if (batchRank == 0 && axis.known() && axis.known()->at(0) == 0)
    return b.ops.UnsortedSegmentSum(b.grad(), indices,
                                    shape.before(1).scalar(b.ops));
  // Gathering the numbers of the slices says where each came from.
  Integers along = axis % rankOf(b.input(0)), leading = shape.before(along + 1);
  Output sources =
      b.ops.GatherV2(offsets(b.ops, leading), indices, along.scalar(b.ops),
                     {.batch_dims = batchRank});
  return reshape(b.ops,
                 b.ops.UnsortedSegmentSum(b.grad(), sources,
                                          leading.product().scalar(b.ops)),
                 shape);
}

int64_t batchRankOf(const Backward &b) {
  return b.attr<int64_t>("batch_dims", 0);
}

// To a gather, a vector of indices is one coordinate. To a scatter it is a list
// of rows. They agree on matrices.

Output ungatherNd(const Backward &b) {
  const Output &indices = b.input(1);
  Output front = b.ops.constant(0);
  DType dtype = indices.dtype() == DType::Int32 ? DType::Int32 : DType::Int64;
  return applyLike(b, "ScatterNd",
                   {b.ops.ExpandDims(cast(b.ops, indices, dtype), front),
                    b.ops.ExpandDims(b.grad(), front),
                    shapeOf(b.input(0)).vector(b.ops, dtype)},
                   {"bad_indices_policy"});
}

Output unscatter(const Backward &b, const Output &indices) {
  Integers shape =
      Integers{shapeOf(indices), 1}.before(max(rankOf(indices), 2));
  return applyLike(b, "GatherNd", {b.grad(), reshape(b.ops, indices, shape)},
                   {"bad_indices_policy"});
}

Output unpartition(const Backward &b) {
  std::vector<Output> sources = b.ops.DynamicPartition(
      offsets(b.ops, shapeOf(b.input(1))), b.input(1), b.op.numOutputs());
  return reshape(b.ops, b.ops.DynamicStitch(sources, allGradients(b)),
                 shapeOf(b.input(0)));
}

Gradients unstitch(const Backward &b) {
  size_t count = b.inputs.size() / 2;
  Gradients gradients(b.inputs.size());
  for (size_t i = 0; i < count; ++i)
    if (b.wants(count + i))
      gradients[count + i] = b.ops.Gather(b.grad(), b.input(i));
  return gradients;
}

void addScatters(Rules &rules) {
  Formula whole = [](const Backward &b) { return b.grad(); };
  Formula updates = [](const Backward &b) { return unscatter(b, b.input(1)); };
  rules["ScatterNd"] = byInput(
      nullptr, [](const Backward &b) { return unscatter(b, b.input(0)); });
  rules["TensorScatterAdd"] = rules["ScatterNdNonAliasingAdd"] =
      byInput(whole, nullptr, updates);
  rules["TensorScatterSub"] =
      byInput(whole, nullptr, [=](const Backward &b) { return -updates(b); });
  rules["TensorScatterUpdate"] = byInput(
      [](const Backward &b) {
        return applyLike(b, "TensorScatterUpdate",
                         {b.grad(), b.input(1), b.ops.ZerosLike(b.input(2))},
                         {"bad_indices_policy"});
      },
      nullptr, updates);
  rules["DynamicPartition"] = byInput(unpartition);
  rules["DynamicStitch"] = rules["ParallelDynamicStitch"] = unstitch;
}

} // namespace

void addGatherRules(Rules &rules) {
  rules["Gather"] = rules["ResourceGather"] = byInput([](const Backward &b) {
    return ungather(b, b.input(1), batchRankOf(b), batchRankOf(b));
  });
  rules["GatherV2"] = byInput([](const Backward &b) {
    return ungather(b, b.input(1), Integers::of(b.input(2)), batchRankOf(b));
  });
  rules["GatherNd"] = rules["ResourceGatherNd"] = byInput(ungatherNd);
  rules["TopKV2"] = byInput(
      [](const Backward &b) { return ungather(b, b.output(1), -1, -1); });
  addScatters(rules);
}

} // namespace kiln::gradients
