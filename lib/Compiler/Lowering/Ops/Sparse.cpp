#include "dialects/tf/SparseOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Reshape.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// The parts of a sparse tensor, checked against each other.
struct Sparse {
  /// The first three operands of `op`.
  Sparse(TensorBuilder &b, Operation *op)
      : Sparse(b.get(op->getOperand(0), 2, "the indices"),
               b.get(op->getOperand(1), 1, "the values"),
               b.get(op->getOperand(2), 1, "the shape")) {}

  /// `values` may be null.
  Sparse(const Tensor &coordinates, const Tensor &values, const Tensor &sizes)
      : values(values), shape(sizes.builder().sizes(sizes)) {
    TensorBuilder &b = sizes.builder();
    Dim count = values ? values.size() : coordinates.dim(0);
    Dims checked = b.requireSameShape(
        coordinates.shape(), {count, std::ssize(shape)}, "indices of shape ",
        coordinates.shape(), " do not fit ", count, " values in shape ", shape);
    indices = b.reshape(coordinates, checked);
  }

  Dim count() const { return indices.dim(0); }

  /// The row-major offset of each entry.
  Tensor offsets() const {
    TensorBuilder &b = indices.builder();
    Type i64 = b.builder.getI64Type();
    return b.map({count()}, i64, [&](Index i) {
      Scalar offset = b.number(0, i64);
      for (int64_t axis : llvm::seq(std::ssize(shape)))
        offset = offset * b.scalar(shape[axis], i64) +
                 convert(indices({i[0], axis}), i64);
      return offset;
    });
  }

  Tensor indices, values;
  Dims shape;
};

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

Tensor lowerDenseAdd(TensorBuilder &b, tf::SparseTensorDenseAddOp op) {
  Sparse x(b, op);
  Tensor dense = b.get(op.getB());
  b.requireSameShape(x.shape, dense.shape(), "shapes ", x.shape, " and ",
                     dense.shape(), " differ");
  return b.cast(scatterNd(b, widenToAdd(dense, x.indices, x.values), x.indices,
                          x.values, std::plus<>()),
                dense.dtype());
}

Tensor lowerDenseMatMul(TensorBuilder &b, tf::SparseTensorDenseMatMulOp op) {
  Sparse x(b, op);
  Tensor dense = b.get(op.getB(), 2, "the right operand");
  if (x.shape.size() != 2)
    b.fail("shape ", x.shape, " is not that of a matrix");
  Tensor values = b.widen(x.values);
  if (op.getAdjointA())
    values = b.elementwise(conjugate, values);
  if (op.getAdjointB())
    dense = b.elementwise(conjugate, b.transpose(dense, {1, 0}));
  int64_t outer = op.getAdjointA(), inner = 1 - outer;
  b.requireEqual(x.shape[inner], dense.dim(0), "shapes ", x.shape, " and ",
                 b.get(op.getB()).shape(), " do not fit");
  Tensor picked = b.gather(dense, b.take(x.indices, 1, inner), 0, 0);
  Tensor sums =
      scatterRows(b,
                  b.full({x.shape[outer], dense.dim(1)},
                         b.accumulatorOf(values.dtype(), x.count()), 0),
                  b.take(x.indices, 1, outer),
                  b.expandDims(values, 1) * b.widen(picked), std::plus<>());
  return b.cast(sums, dtypeOf(op));
}

} // namespace

void addSparseLowerings(Lowerings &lowerings) {
  lowerings.add<tf::SparseToDenseOp>(lowerSparseToDense);
  lowerings.add<tf::SparseReorderOp>(lowerSparseReorder);
  lowerings.add<tf::SparseReshapeOp>(lowerSparseReshape);
  lowerings.add<tf::SparseFillEmptyRowsOp>(lowerFillEmptyRows);
  lowerings.add<tf::SparseTensorDenseAddOp>(lowerDenseAdd);
  lowerings.add<tf::SparseTensorDenseMatMulOp>(lowerDenseMatMul);
}

} // namespace kiln::lowering
