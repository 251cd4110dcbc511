#include "dialects/tf/SparseOps.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"
#include "lib/Compiler/Lowering/Shared/Reshape.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"
#include "lib/Compiler/Lowering/Shared/SparseTensor.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Tensor lowerSparseToDense(TensorBuilder &b, tf::SparseToDenseOp op) {
  Tensor indices = b.get(op.getSparseIndices());
  Tensor values = b.get(op.getSparseValues());
  if (indices.rank() > 2 || values.rank() > 1)
    b.fail("indices of shape ", indices.shape(), " or values of shape ",
           values.shape(), " have too many dimensions");
  if (indices.rank() < 2)
    indices = b.reshape(indices, {indices.size(), 1});
  if (values.rank() == 0)
    values = b.broadcast(values, {indices.dim(0)});
  Sparse x(indices, values, b.get(op.getOutputShape(), 1, "the shape"));
  if (op.getValidateIndices()) {
    Tensor offsets = x.offsets();
    requireAll(
        b, offsets.shape(),
        [&](Index i) {
          return offsets(i) > elementOr(offsets, i[0] - 1, i[0] - 1, -1);
        },
        "the indices are negative, repeated or out of order");
  }
  Tensor fill = b.get(op.getDefaultValue(), 0, "default_value");
  return scatterNd(b, b.broadcast(fill, x.shape), x.indices, x.values, replace);
}

SmallVector<Tensor> lowerSparseReorder(TensorBuilder &b, Operation *op) {
  Sparse x(b, op);
  Tensor order = orderOfRows(x.indices);
  return {b.gather(x.indices, order, 0, 0), b.gather(x.values, order, 0, 0)};
}

SmallVector<Tensor> lowerSparseReshape(TensorBuilder &b,
                                       tf::SparseReshapeOp op) {
  Sparse x(b.get(op.getInputIndices(), 2, "the indices"), {},
           b.get(op.getInputShape(), 1, "the shape"));
  Tensor wanted = b.get(op.getNewShape(), 1, "new_shape");
  Dims sizes = b.dims(wanted), shape = resolveShape(b, x.shape, sizes);
  Dim least, hasNoZero = 1;
  for (const Dim &size : sizes) {
    least = min(least, size);
    hasNoZero = min(hasNoZero, isNonZero(size));
  }
  b.require(least + hasNoZero, "shape ", sizes,
            " has a zero, so the size of its -1 cannot be told");
  return {unravel(x.offsets(), shape),
          b.fromDims(shape, {std::ssize(shape)}, wanted.dtype())};
}

SmallVector<Tensor> lowerFillEmptyRows(TensorBuilder &b,
                                       tf::SparseFillEmptyRowsOp op) {
  Sparse x(b, op);
  if (x.shape.empty())
    b.fail("a scalar has no rows");
  Tensor isEmpty =
      b.elementwise([](Scalar n) { return n == 0; },
                    occurrences(b.take(x.indices, 1, 0), x.shape[0]));
  Tensor rows = nonZeroOffsets(isEmpty);
  Tensor added =
      b.map({rows.size(), x.indices.dim(1)}, rows.dtype(), [&](Index index) {
        return select(b.scalar(index[1], rows.dtype()) == 0, rows(index[0]), 0);
      });
  Tensor fill = b.get(op.getDefaultValue(), 0, "default_value");
  Tensor indices = b.concat({x.indices, added}, 0);
  Tensor values = b.concat({x.values, b.broadcast(fill, rows.shape())}, 0);
  Tensor order = orderOfRows(b.expandDims(b.take(indices, 1, 0), 1));
  return {b.gather(indices, order, 0, 0), b.gather(values, order, 0, 0),
          isEmpty, b.slice(invertPermutation(order), Dim(0), {x.count()})};
}

SmallVector<Tensor> lowerFillEmptyRowsGrad(TensorBuilder &b,
                                           tf::SparseFillEmptyRowsGradOp op) {
  Tensor places = b.get(op.getReverseIndexMap(), 1, "reverse_index_map");
  Tensor dy = b.get(op.getGradValues(), 1, "grad_values");
  Tensor filled =
      scatterRows(b, dy, places, b.full({}, dy.dtype(), 0), replace);
  return {b.gather(dy, places, 0, 0),
          b.reduce(Combiner::Sum, filled, 0, DropDims)};
}

/// The indices, values and shape of the part of a block that `x` covers.
SmallVector<Tensor> slice(TensorBuilder &b, const Sparse &x, const Dims &start,
                          Dims shape) {
  if (start.size() != x.rank() || shape.size() != x.rank())
    b.fail("a block of shape ", shape, " at ", start, " does not suit shape ",
           x.shape);
  for (auto [size, first, whole] : llvm::zip(shape, start, x.shape))
    size = max(min(size, whole - first), 0);
  Tensor moved = x.indices - vectorOf(b, start);
  Tensor kept =
      nonZeroOffsets(b.map({x.count()}, b.builder.getI1Type(), [&](Index i) {
        Scalar isInside = b.number(1, b.builder.getI1Type());
        for (int64_t axis : llvm::seq(x.rank()))
          isInside = isInside & isWithin(b, moved({i[0], axis}), shape[axis]);
        return isInside;
      }));
  return {b.gather(moved, kept, 0, 0), b.gather(x.values, kept, 0, 0),
          vectorOf(b, shape)};
}

SmallVector<Tensor> lowerSlice(TensorBuilder &b, tf::SparseSliceOp op) {
  Sparse x(b, op);
  Dims start = b.dims(b.get(op.getStart(), 1, "start"));
  return slice(b, x, start, b.sizes(b.get(op.getSize(), 1, "size")));
}

SmallVector<Tensor> lowerSplit(TensorBuilder &b, tf::SparseSplitOp op) {
  Sparse x(b, op, 1);
  int64_t axis = b.axis(b.get(op.getSplitDim()), x.rank());
  int64_t count = std::ssize(op.getOutputValues());
  Dim whole = x.shape[axis];
  b.require(whole - count, "an axis of size ", whole, " cannot make ", count,
            " parts");
  auto startOf = [&](int64_t part) {
    return part * floorDiv(whole, count) + min(part, mod(whole, count));
  };
  SmallVector<Tensor> results(3 * count);
  for (int64_t part : llvm::seq(count)) {
    Dims start(x.rank()), shape = x.shape;
    start[axis] = startOf(part);
    shape[axis] = startOf(part + 1) - startOf(part);
    for (auto [i, tensor] : llvm::enumerate(slice(b, x, start, shape)))
      results[i * count + part] = tensor;
  }
  return results;
}

SmallVector<Tensor> lowerConcat(TensorBuilder &b, tf::SparseConcatOp op) {
  SmallVector<Tensor> indices, values;
  Dims shape;
  for (auto [at, entries, sizes] :
       llvm::zip(op.getIndices(), op.getValues(), op.getShapes())) {
    Sparse x(b.get(at, 2, "the indices"), b.get(entries, 1, "the values"),
             b.get(sizes, 1, "the shape"));
    int64_t axis = b.axis(static_cast<int64_t>(op.getConcatDim()), x.rank());
    Dims start(x.rank());
    if (!values.empty()) {
      Dims others = x.shape;
      if (axis < shape.size())
        others[axis] = start[axis] = shape[axis];
      b.requireSameShape(shape, others, "shapes ", shape, " and ", x.shape,
                         " cannot be joined along axis ", axis);
    }
    shape = x.shape;
    shape[axis] = b.addSizes(start[axis], shape[axis]);
    indices.push_back(x.indices + vectorOf(b, start));
    values.push_back(x.values);
  }
  Tensor all = b.concat(indices, 0), order = orderOfRows(all);
  return {b.gather(all, order, 0, 0),
          b.gather(b.concat(values, 0), order, 0, 0), vectorOf(b, shape)};
}

/// The element of `values` for each row of `wanted` that is among `indices`,
/// and zero for any other.
Tensor lookUp(TensorBuilder &b, const Tensor &indices, const Tensor &values,
              const Tensor &wanted) {
  Groups groups(b.concat({indices, wanted}, 0));
  Tensor found = scatterRows(b, b.full({groups.count()}, values.dtype(), 0),
                             b.slice(groups.ids, Dim(0), {indices.dim(0)}),
                             values, replace);
  return b.gather(found, b.slice(groups.ids, indices.dim(0), {wanted.dim(0)}),
                  0, 0);
}

Tensor lowerSliceGrad(TensorBuilder &b, tf::SparseSliceGradOp op) {
  Tensor moved = b.get(op.getOutputIndices(), 2, "output_indices") +
                 b.get(op.getInputStart(), 1, "input_start");
  return lookUp(b, moved, b.get(op.getBackpropValGrad(), 1, "the gradient"),
                b.get(op.getInputIndices(), 2, "input_indices"));
}

SmallVector<Tensor> lowerAddGrad(TensorBuilder &b, tf::SparseAddGradOp op) {
  auto of = [&](Value indices) {
    return lookUp(b, b.get(op.getSumIndices(), 2, "sum_indices"),
                  b.get(op.getBackpropValGrad(), 1, "the gradient"),
                  b.get(indices, 2, "the indices"));
  };
  return {of(op.getAIndices()), of(op.getBIndices())};
}

template <typename Op> Tensors lowerCross(TensorBuilder &b, Op op) {
  size_t count = op.getValues().size();
  if (op.getIndices().size() != count || op.getShapes().size() != count)
    b.fail("each sparse column needs indices, values and a shape");
  for (auto [at, entries, sizes] :
       llvm::zip(op.getIndices(), op.getValues(), op.getShapes())) {
    Sparse x(b.get(at, 2, "the indices"), b.get(entries, 1, "the values"),
             b.get(sizes, 1, "the shape"));
    if (x.rank() != 2)
      b.fail("shape ", x.shape, " is not that of a matrix");
  }
  for (Value dense : op.getDenseInputs())
    b.get(dense, 2, "a dense column");
  SmallVector<HostResult> results;
  for (auto [shape, result] : llvm::zip(sparseShapes(2), op->getResults()))
    results.push_back({shape, dtypeOf(result)});
  return b.callHost(
      op->getName().stripDialect(), b.get(op->getOperands()), results,
      {{"sparse", b.builder.getI64IntegerAttr(count)},
       {"dense", b.builder.getI64IntegerAttr(op.getDenseInputs().size())}});
}

} // namespace

void addSparseLowerings(Lowerings &lowerings) {
  lowerings.add<tf::SparseToDenseOp>(lowerSparseToDense);
  lowerings.add<tf::SparseReorderOp>(lowerSparseReorder);
  lowerings.add<tf::SparseReshapeOp>(lowerSparseReshape);
  lowerings.add<tf::SparseFillEmptyRowsOp>(lowerFillEmptyRows);
  lowerings.add<tf::SparseFillEmptyRowsGradOp>(lowerFillEmptyRowsGrad);
  lowerings.add<tf::SparseSliceOp>(lowerSlice);
  lowerings.add<tf::SparseSplitOp>(lowerSplit);
  lowerings.add<tf::SparseConcatOp>(lowerConcat);
  lowerings.add<tf::SparseSliceGradOp>(lowerSliceGrad);
  lowerings.add<tf::SparseAddGradOp>(lowerAddGrad);
  lowerings
      .add<tf::SparseCrossOp, tf::SparseCrossV2Op, tf::SparseCrossHashedOp>(
          [](TensorBuilder &b, auto op) { return lowerCross(b, op); });
}

} // namespace kiln::lowering
