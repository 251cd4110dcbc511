#include "dialects/tf/CodecOps.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Dims denseFeatureShape(TensorBuilder &b, Dims shape, Attribute declared) {
  auto type = dyn_cast<RankedTensorType>(cast<TypeAttr>(declared).getValue());
  if (!type)
    b.fail("a dense feature must have a known rank");
  for (auto [axis, size] : llvm::enumerate(type.getShape())) {
    if (size < 0 && axis > 0)
      b.fail("only the first size of a dense feature may be unknown");
    shape.push_back(size < 0 ? kUnknownSize : size);
  }
  return shape;
}

/// The shapes of the sparse and dense results.
template <typename Op>
SmallVector<Dims> featureShapes(TensorBuilder &b, Op op, const Dims &batch,
                                const Dim &sparseKeys, const Dim &denseKeys) {
  auto requireCount = [&](const Dim &keys, StringRef kind, size_t count,
                          StringRef what) {
    b.requireEqual(keys, count, "it has ", keys, " ", kind, " keys, but ",
                   count, " ", what);
  };
  requireCount(sparseKeys, "sparse", op.getSparseIndices().size(),
               "sparse indices");
  requireCount(sparseKeys, "sparse", op.getSparseValues().size(),
               "sparse types");
  requireCount(sparseKeys, "sparse", op.getSparseShapes().size(),
               "sparse shapes");
  requireCount(denseKeys, "dense", op.getDenseValues().size(), "dense types");
  requireCount(denseKeys, "dense", op.getDenseShapes().size(), "dense shapes");
  SmallVector<Dims> shapes;
  for (const Dims &part : sparseShapes(std::ssize(batch) + 1))
    shapes.append(op.getSparseValues().size(), part);
  for (Attribute declared : op.getDenseShapes())
    shapes.push_back(denseFeatureShape(b, batch, declared));
  return shapes;
}

Tensors lowerParseExample(TensorBuilder &b, tf::ParseExampleOp op) {
  Dims batch = b.get(op.getSerialized(), 1, "serialized").shape();
  return callNamesake(b, op,
                      featureShapes(b, op, batch, op.getSparseKeys().size(),
                                    op.getDenseKeys().size()));
}

Tensors lowerParseSingleExample(TensorBuilder &b, tf::ParseSingleExampleOp op) {
  Dims batch = b.get(op.getSerialized(), 0, "serialized").shape();
  return callNamesake(b, op,
                      featureShapes(b, op, batch, op.getSparseKeys().size(),
                                    op.getDenseKeys().size()));
}

Tensors lowerParseExampleV2(TensorBuilder &b, tf::ParseExampleV2Op op) {
  Tensor serialized = b.get(op.getSerialized());
  if (serialized.rank() > 1)
    b.fail("serialized must be a scalar or a vector, not of shape ",
           serialized.shape());
  SmallVector<Dims> shapes =
      featureShapes(b, op, serialized.shape(), b.get(op.getSparseKeys()).size(),
                    b.get(op.getDenseKeys()).size());
  Dim keys = b.get(op.getRaggedKeys()).size();
  for (size_t count :
       {op.getRaggedValues().size(), op.getRaggedRowSplits().size()})
    b.requireEqual(keys, count, "it has ", keys, " ragged keys, but ", count,
                   " ragged types");
  shapes.append(op.getRaggedValues().size(), Dims{kUnknownSize});
  shapes.append(op.getRaggedValues().size(),
                Dims{serialized.rank() ? serialized.size() + 1 : 0});
  return callNamesake(b, op, shapes);
}

/// The shapes of `count` dense features, each after the sizes in `outer`.
SmallVector<Dims> denseShapes(TensorBuilder &b, const Dims &outer,
                              ArrayAttr declared, size_t count) {
  SmallVector<Dims> shapes;
  for (Attribute each :
       declared ? declared.getValue() : ArrayRef<Attribute>()) {
    shapes.push_back(denseFeatureShape(b, {}, each));
    if (llvm::is_contained(shapes.back(), kUnknownSize))
      b.fail("the shape of a dense feature must be fully known");
    shapes.back().insert(shapes.back().begin(), outer.begin(), outer.end());
  }
  if (shapes.size() != count)
    b.fail("it has ", count, " dense features, but ", shapes.size(), " shapes");
  return shapes;
}

/// `keys` are those of `ParseSequenceExampleV2`, and then which lists may be
/// absent.
template <typename Op>
Tensors parseSequences(TensorBuilder &b, Op op, const Tensor &serialized,
                       ArrayRef<Tensor> keys) {
  constexpr bool kIsV2 = std::same_as<Op, tf::ParseSequenceExampleV2Op>;
  const Dims &batch = serialized.shape();
  SmallVector<Dims> shapes;
  auto count = [&](size_t kind, std::initializer_list<ValueRange> groups) {
    for (ValueRange group : groups)
      b.requireEqual(keys[kind].size(), group.size(), "it has ",
                     keys[kind].size(), " keys of one kind, but ", group.size(),
                     " results for them");
    return groups.begin()->size();
  };
  size_t sparse =
      count(0, {op.getContextSparseIndices(), op.getContextSparseValues()});
  for (const Dims &part : sparseShapes(serialized.rank() + 1))
    shapes.append(sparse, part);
  shapes.append(denseShapes(b, batch, op.getContextDenseShapesAttr(),
                            count(1, {op.getContextDenseValues()})));
  // One example has no rows to split, and gets a scalar.
  Dims splits(batch.size(), serialized.size() + 1);
  if constexpr (kIsV2) {
    size_t ragged =
        count(2, {op.getContextRaggedValues(), op.getContextRaggedRowSplits()});
    shapes.append(ragged, {kUnknownSize});
    shapes.append(ragged, splits);
  }
  sparse = count(
      3, {op.getFeatureListSparseIndices(), op.getFeatureListSparseValues()});
  for (const Dims &part : sparseShapes(serialized.rank() + 2))
    shapes.append(sparse, part);
  shapes.append(denseShapes(b, replaceTail(batch, 0, Dim(kUnknownSize)),
                            op.getFeatureListDenseShapesAttr(),
                            count(4, {op.getFeatureListDenseValues()})));
  if constexpr (kIsV2) {
    shapes.append(count(4, {op.getFeatureListDenseLengths()}), batch);
    count(6, {op.getFeatureListDenseLengths()});
    size_t ragged = count(5, {op.getFeatureListRaggedValues(),
                              op.getFeatureListRaggedOuterSplits()});
    for (const Dims &part : {Dims{kUnknownSize}, splits, Dims{kUnknownSize}})
      shapes.append(ragged, part);
  }
  Tensors inputs{serialized};
  llvm::append_range(inputs, keys);
  inputs.append(b.get(op.getContextDenseDefaults()));
  return callNamesake(b, op, inputs, shapes);
}

Tensors lowerParseSequenceExample(TensorBuilder &b,
                                  tf::ParseSequenceExampleV2Op op) {
  Tensor serialized = b.get(op.getSerialized());
  if (serialized.rank() > 1)
    b.fail("serialized must be a scalar or a vector, not of shape ",
           serialized.shape());
  return parseSequences(b, op, serialized,
                        b.get(op->getOperands().slice(2, 7)));
}

Tensors lowerParseSingleSequenceExample(TensorBuilder &b,
                                        tf::ParseSingleSequenceExampleOp op) {
  Tensor serialized = b.get(op.getSerialized(), 0, "serialized");
  auto join = [&](ValueRange keys) {
    Tensors all{b.empty({0}, serialized.dtype())};
    for (Value key : keys)
      all.push_back(b.expandDims(b.get(key, 0, "a key"), 0));
    return b.concat(all, 0);
  };
  return parseSequences(b, op, serialized,
                        {join(op.getContextSparseKeys()),
                         join(op.getContextDenseKeys()), join({}),
                         join(op.getFeatureListSparseKeys()),
                         join(op.getFeatureListDenseKeys()), join({}),
                         b.get(op.getFeatureListDenseMissingAssumedEmpty())});
}

} // namespace

void addExampleLowerings(Lowerings &lowerings) {
  lowerings.add<tf::ParseExampleOp>(lowerParseExample);
  lowerings.add<tf::ParseExampleV2Op>(lowerParseExampleV2);
  lowerings.add<tf::ParseSingleExampleOp>(lowerParseSingleExample);
  lowerings.add<tf::ParseSequenceExampleV2Op>(lowerParseSequenceExample);
  lowerings.add<tf::ParseSingleSequenceExampleOp>(
      lowerParseSingleSequenceExample);
}

} // namespace kiln::lowering
