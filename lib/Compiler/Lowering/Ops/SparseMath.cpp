#include "dialects/tf/SparseOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/ComplexFunctions.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"
#include "lib/Compiler/Lowering/Shared/SparseTensor.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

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

/// The sum or the greatest of the values of each group.
Tensor reduceGroups(Combiner combiner, const Tensor &values,
                    const Groups &groups) {
  TensorBuilder &b = values.builder();
  if (combiner == Combiner::Max)
    return scatterRows(b, b.gather(values, groups.firsts, 0, 0), groups.ids,
                       values, maximum);
  Type wide = b.accumulatorOf(values.dtype(), values.size());
  return b.cast(scatterRows(b, b.full({groups.count()}, wide, 0), groups.ids,
                            values, std::plus<>()),
                values.dtype());
}

template <typename Op>
Sparse reduce(TensorBuilder &b, Op op, Combiner combiner) {
  Sparse x(b, op);
  Axes reduced = b.constants(b.get(op.getReductionAxes()), "reduction_axes");
  for (int64_t &axis : reduced)
    axis = b.axis(axis, x.rank());
  Dims shape, sources, factors;
  for (int64_t axis : llvm::seq(x.rank())) {
    bool stays = !llvm::is_contained(reduced, axis);
    if (!stays && !op.getKeepDims())
      continue;
    shape.push_back(stays ? x.shape[axis] : 1);
    sources.push_back(axis);
    factors.push_back(stays);
  }
  Tensor kept =
      b.gather(x.indices, vectorOf(b, sources), 1, 0) * vectorOf(b, factors);
  Groups groups(kept);
  return {b.gather(kept, groups.firsts, 0, 0),
          reduceGroups(combiner, x.values, groups), vectorOf(b, shape)};
}

template <typename ToDense, typename ToSparse>
void addReductions(Lowerings &lowerings, Combiner combiner) {
  lowerings.add<ToDense>([=](TensorBuilder &b, ToDense op) {
    Sparse y = reduce(b, op, combiner);
    return scatterNd(b, b.full(y.shape, y.values.dtype(), 0), y.indices,
                     y.values, replace);
  });
  lowerings.add<ToSparse>([=](TensorBuilder &b, ToSparse op) {
    Sparse y = reduce(b, op, combiner);
    return std::array{y.indices, y.values, vectorOf(b, y.shape)};
  });
}

Tensor lowerSoftmax(TensorBuilder &b, tf::SparseSoftmaxOp op) {
  Sparse x(b, op);
  if (x.rank() < 2)
    b.fail("shape ", x.shape, " has fewer than two dimensions");
  // As in TensorFlow, the results are in row-major order.
  Tensor order = orderOfRows(x.indices);
  Groups rows(b.slice(b.gather(x.indices, order, 0, 0), {0, 0},
                      {x.count(), x.rank() - 1}));
  auto ofRow = [&](Combiner combiner, const Tensor &values) {
    return b.gather(reduceGroups(combiner, values, rows), rows.ids, 0, 0);
  };
  Tensor logits = b.widen(b.gather(x.values, order, 0, 0));
  Tensor weights = b.exp(logits - ofRow(Combiner::Max, logits));
  return b.cast(weights / ofRow(Combiner::Sum, weights), dtypeOf(op));
}

/// The entries of the op's two operands, as if each had all those of both.
struct Union {
  Union(TensorBuilder &b, Operation *op) {
    Sparse x(b, op), y(b, op, 3);
    shape = b.requireSameShape(x.shape, y.shape, "shapes ", x.shape, " and ",
                               y.shape, " differ");
    Tensor all = b.concat({x.indices, y.indices}, 0);
    Groups groups(all);
    indices = b.gather(all, groups.firsts, 0, 0);
    counts = occurrences(groups.ids, groups.count());
    auto spread = [&](const Sparse &of, const Dim &start) {
      return scatterRows(b, b.full({groups.count()}, of.values.dtype(), 0),
                         b.slice(groups.ids, start, {of.count()}), of.values,
                         std::plus<>());
    };
    first = spread(x, 0);
    second = spread(y, x.count());
  }

  Dims shape;
  Tensor indices, counts, first, second;
};

SmallVector<Tensor> lowerAdd(TensorBuilder &b, tf::SparseAddOp op) {
  Union both(b, op);
  Tensor sums = both.first + both.second;
  Tensor kept = nonZeroOffsets(b.elementwise(
      [](Scalar sum, Scalar count, Scalar least) {
        Scalar size = sum.isComplex() ? complex::modulus(sum) : abs(sum);
        return (count == 1) | (size >= convert(least, size.dtype()));
      },
      sums, both.counts, b.get(op.getThresh(), 0, "thresh")));
  return {b.gather(both.indices, kept, 0, 0), b.gather(sums, kept, 0, 0),
          vectorOf(b, both.shape)};
}

template <typename Op> void addUnion(Lowerings &lowerings, Combine combine) {
  lowerings.add<Op>([=](TensorBuilder &b, Operation *op) {
    Union both(b, op);
    return std::array{both.indices,
                      b.elementwise(combine, both.first, both.second)};
  });
}

/// Each value of a sparse tensor meets the element of a dense one at its place.
template <typename Op> void addWithDense(Lowerings &lowerings, StringRef name) {
  lowerings.add<Op>([=](TensorBuilder &b, Op op) {
    Sparse x(b, op);
    Tensor dense = b.get(op.getDense());
    b.requireSameShape(b.broadcastShapes(dense.shape(), x.shape), x.shape,
                       "shape ", dense.shape(), " cannot be broadcast to ",
                       x.shape);
    b.require(dense.size() - isNonZero(x.count()), "no index is inside shape ",
              x.shape);
    Tensor met = b.map({x.count()}, dense.dtype(), [&](Index i) {
      Dims index;
      for (int64_t axis : llvm::seq(x.rank()))
        index.push_back(
            checkedIndex(b, x.indices({i[0], axis}), x.shape[axis], i[0]));
      return dense(b.broadcastIndex(dense.shape(), index, x.shape));
    });
    return b.lowerAs(name, {x.values, met}, dtypeOf(op));
  });
}

Tensor lowerBincount(TensorBuilder &b, tf::SparseBincountOp op) {
  Sparse x(b, op);
  if (x.rank() == 0)
    b.fail("a scalar has no values to count");
  bool hasRows = x.rank() > 1;
  Tensor rows = hasRows ? b.take(x.indices, 1, 0)
                        : b.full({x.count()}, b.builder.getI64Type(), 0);
  Dim count = hasRows ? x.shape[0] : 1;
  requireAll(
      b, rows.shape(), [&](Index i) { return isWithin(b, rows(i), count); },
      "an index is outside shape ", x.shape);
  Tensor bins = countBins(rows, x.values, count, b.get(op.getSize(), 0, "size"),
                          b.get(op.getWeights()), op.getBinaryOutput());
  return hasRows ? bins : flatten(bins);
}

} // namespace

void addSparseMathLowerings(Lowerings &lowerings) {
  lowerings.add<tf::SparseTensorDenseAddOp>(lowerDenseAdd);
  lowerings.add<tf::SparseTensorDenseMatMulOp>(lowerDenseMatMul);
  addReductions<tf::SparseReduceSumOp, tf::SparseReduceSumSparseOp>(
      lowerings, Combiner::Sum);
  addReductions<tf::SparseReduceMaxOp, tf::SparseReduceMaxSparseOp>(
      lowerings, Combiner::Max);
  lowerings.add<tf::SparseSoftmaxOp>(lowerSoftmax);
  lowerings.add<tf::SparseAddOp>(lowerAdd);
  addUnion<tf::SparseSparseMaximumOp>(lowerings, maximum);
  addUnion<tf::SparseSparseMinimumOp>(lowerings, minimum);
  addWithDense<tf::SparseDenseCwiseAddOp>(lowerings, "AddV2");
  addWithDense<tf::SparseDenseCwiseMulOp>(lowerings, "Mul");
  addWithDense<tf::SparseDenseCwiseDivOp>(lowerings, "Div");
  lowerings.add<tf::SparseBincountOp>(lowerBincount);
}

} // namespace kiln::lowering
