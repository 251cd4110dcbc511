// Ops that move slices to or from the places that a tensor of indices names.

#include "lib/Api/Gradients/RuleBuilder.h"
#include "lib/Api/Graph/OperationImpl.h"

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

/// All that equal an extreme share its gradient.
Gradients unscatterExtreme(const Backward &b) {
  auto pick = [&](const Output &x) { return b.ops.GatherNd(x, b.input(1)); };
  DType dtype = *b.output().dtype();
  Output kept = b.ops.Cast(b.input(0) == b.output(), dtype),
         taken = b.ops.Cast(b.input(2) == pick(b.output()), dtype);
  Output share = b.grad() / b.ops.TensorScatterAdd(kept, b.input(1), taken);
  return {share * kept, std::nullopt, pick(share) * taken};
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
  for (const char *type : {"TensorScatterMax", "TensorScatterMin"})
    rules[type] = unscatterExtreme;
  rules["DynamicPartition"] = byInput(unpartition);
  rules["DynamicStitch"] = rules["ParallelDynamicStitch"] = unstitch;
}

} // namespace

std::optional<SlicedGradient> gatheredRows(const Backward &b, bool withSlices) {
  const std::string &type = b.op.type();
  if (withSlices && type == "StridedSlice" &&
      b.input(1).shape().sizes() == Shape{1} &&
      b.attr<int64_t>("shrink_axis_mask", 0) == 1 &&
      !b.attr<int64_t>("new_axis_mask", 0) &&
      !b.attr<int64_t>("ellipsis_mask", 0)) {
    Output count =
        shapeOf(b.input(0)).before(1).vector(b.ops, *b.input(1).dtype());
    return SlicedGradient{b.ops.ExpandDims(b.grad(), 0),
                          b.ops.FloorMod(b.input(1), count)};
  }
  if (type == "TensorListGetItem")
    return SlicedGradient{b.ops.ExpandDims(b.grad(), 0),
                          b.ops.ExpandDims(b.input(1), 0)};
  if (type == "TensorListGather")
    return SlicedGradient{b.grad(), b.input(1)};
  if (type != "Gather" && type != "GatherV2" && type != "ResourceGather")
    return std::nullopt;
  if (Integers axis = type == "GatherV2" && b.input(2).hasValue()
                          ? Integers::of(b.input(2))
                      : type == "GatherV2" ? 1
                                           : 0;
      batchRankOf(b) != 0 || *axis.known() != Shape{0})
    return std::nullopt;
  const Output &indices = b.input(1);
  if (Integers rank = rankOf(indices);
      rank.known() && *rank.known() == Shape{1})
    return SlicedGradient{b.grad(), indices};
  Integers count = shapeOf(indices).product();
  return SlicedGradient{
      reshape(b.ops, b.grad(), {count, shapeOf(b.input(0)).from(1)}),
      reshape(b.ops, indices, count)};
}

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

kiln::Output kiln::SlicedGradient::dense(const Output &source) const {
  if (!rows)
    return values;
  Ops ops(values);
  return ops.UnsortedSegmentSum(
      values, *rows,
      dataTypeOf(source) == proto::DT_VARIANT
          ? ops.TensorListLength(source)
          : gradients::shapeOf(source).before(1).scalar(ops));
}
