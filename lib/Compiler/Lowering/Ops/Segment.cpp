#include "dialects/tf/SegmentOps.h"
#include "lib/Compiler/Lowering/Shared/Chain.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// As in TensorFlow, a NaN wins only if it comes last.
Scalar combine(Combiner combiner, const Scalar &total, const Scalar &next) {
  switch (combiner) {
  case Combiner::Sum:
    return total + next;
  case Combiner::Product:
    return total * next;
  case Combiner::Max:
    return select(next < total, total, next);
  case Combiner::Min:
    return select(total < next, total, next);
  }
  llvm_unreachable("unknown combiner");
}

/// What a segment starts from. `finite` keeps that within the range of `dtype`.
Scalar startOf(TensorBuilder &b, Combiner combiner, Type dtype, bool finite) {
  if (combiner == Combiner::Sum || combiner == Combiner::Product)
    return b.number(combiner == Combiner::Product, dtype);
  if (auto real = dyn_cast<FloatType>(dtype); real && finite)
    return b.number(
        APFloat::getLargest(real.getFloatSemantics(), combiner == Combiner::Max)
            .convertToDouble(),
        dtype);
  return {b.builder,
          arith::ConstantOp::create(b.builder, b.identity(combiner, dtype)),
          dtype};
}

/// Combines the slices of `data` by id, in a wide enough type. Slices whose ids
/// are outside [0, count) are dropped.
Tensor reduceSegments(Combiner combiner, const Tensor &data, const Tensor &ids,
                      const Dim &count, bool finite = false) {
  TensorBuilder &b = data.builder();
  if (data.rank() < ids.rank())
    b.fail("shape ", data.shape(), " does not start with ", ids.shape());
  Dims shape{count};
  shape.append(data.shape().begin() + ids.rank(), data.shape().end());
  Type wide =
      b.accumulatorOf(data.dtype(), combiner == Combiner::Sum ? ids.size() : 0);
  Tensor start = b.map(shape, wide, [&](Index) {
    return startOf(b, combiner, data.dtype(), finite);
  });
  return scatterRows(b, start, ids, data, std::bind_front(combine, combiner),
                     BadIndices::Ignore);
}

/// The number of segments that an op asks for, which no id may reach.
Dim givenCount(TensorBuilder &b, Value numSegments, const Tensor &ids) {
  Dim count = b.sizes(b.get(numSegments, 0, "num_segments"))[0];
  Type i64 = b.builder.getI64Type();
  requireAll(
      b, ids.shape(),
      [&](Index i) { return convert(ids(i), i64) < b.scalar(count, i64); },
      "a segment id is outside [0, ", count, ")");
  return count;
}

template <typename... Ops> void addUnsorted(Lowerings &l, Combiner combiner) {
  l.add<Ops...>([=](TensorBuilder &b, Operation *op) {
    Tensor data = b.get(op->getOperand(0)), ids = b.get(op->getOperand(1));
    Dim count = givenCount(b, op->getOperand(2), ids);
    return b.cast(reduceSegments(combiner, data, ids, count, /*finite=*/true),
                  data.dtype());
  });
}

/// Gives a segment's result from its total and its number of rows.
using Finish = Scalar (*)(Scalar total, Scalar rows);

Scalar zeroIfEmpty(Scalar total, Scalar rows) {
  return select(rows == 0, 0, total);
}

Scalar mean(Scalar total, Scalar rows) {
  return total / convert(maximum(rows, 1), total.dtype());
}

Scalar overRoot(Scalar total, Scalar rows) {
  return total / convert(maximum(rows, 1), total.dtype()).apply<math::SqrtOp>();
}

template <typename Op>
Tensor lowerSorted(TensorBuilder &b, Op op, Combiner combiner, Finish finish) {
  Tensor data = b.get(op.getData());
  if constexpr (requires { op.getIndices(); })
    data = b.gather(data, b.get(op.getIndices(), 1, "indices"), 0, 0);
  Tensor ids = b.cast(b.get(op.getSegmentIds(), 1, "segment_ids"),
                      b.builder.getI64Type());
  requireAscending(b, ids, "segment ids");
  Dim count;
  if constexpr (requires { op.getNumSegments(); })
    count = givenCount(b, op.getNumSegments(), ids);
  else
    count = greatestOf(b, ids.shape(), [&](Index i) { return ids(i) + 1; });
  Tensor totals = reduceSegments(combiner, data, ids, count);
  if (!finish)
    return b.cast(totals, data.dtype());
  Tensor rows = occurrences(ids, count);
  return b.map(totals.shape(), data.dtype(), [&](Index index) {
    Scalar total = totals(index);
    return finish(total, rows(index[0]));
  });
}

template <typename... Ops>
void addSorted(Lowerings &l, Combiner combiner, Finish finish = nullptr) {
  l.add<Ops...>([=](TensorBuilder &b, auto op) {
    return lowerSorted(b, op, combiner, finish);
  });
}

/// The gradient for each row that a sparse segment op read.
template <typename Op>
Tensor gradientOfRows(TensorBuilder &b, Op op, Finish finish) {
  Tensor dy = getWithMinRank(b, op.getGrad(), 1, "the gradient");
  Tensor ids = b.get(op.getSegmentIds(), 1, "segment_ids");
  if (finish) {
    Tensor rows = occurrences(ids, dy.dim(0));
    dy = b.map(dy.shape(), computeTypeOf(dy.dtype()),
               [&](Index index) { return finish(dy(index), rows(index[0])); });
  }
  return b.gather(dy, ids, 0, 0);
}

template <typename Dense, typename Sparse>
void addGradients(Lowerings &l, Finish finish = nullptr) {
  l.add<Dense, Sparse>([=](TensorBuilder &b, auto op) -> SmallVector<Tensor> {
    Tensor rows = gradientOfRows(b, op, finish);
    Tensor indices = b.get(op.getIndices(), 1, "indices");
    Dim count = b.sizes(b.get(op->getOperand(3), 0, "the number of rows"))[0];
    requireAll(
        b, indices.shape(),
        [&](Index i) { return isWithin(b, indices(i), count); },
        "an index is outside [0, ", count, ")");
    auto sum = [&](const Tensor &ids, const Dim &size) {
      return b.cast(reduceSegments(Combiner::Sum, rows, ids, size),
                    dtypeOf(op.getOutput()));
    };
    if (isa<Dense>(*op))
      return {sum(indices, count)};
    Groups groups(b.expandDims(indices, 1));
    return {sum(groups.ids, groups.count()),
            b.gather(indices, groups.firsts, 0, 0)};
  });
}

Tensor lowerJoin(TensorBuilder &b, tf::UnsortedSegmentJoinOp op) {
  Tensor texts = b.get(op.getInputs()), ids = b.get(op.getSegmentIds());
  Index shape = texts.shape();
  b.requireSameShape(Dims(shape.take_front(ids.rank())), ids.shape(), "shape ",
                     texts.shape(), " does not start with ", ids.shape());
  Dim count = b.sizes(b.get(op.getNumSegments(), 0, "num_segments"))[0];
  Type i64 = b.builder.getI64Type();
  return callNamesake(b, op,
                      {texts, b.cast(ids, i64), b.fromDims({count}, {}, i64)},
                      chain({count, shape.drop_front(ids.rank())}))[0];
}

/// The bins of each row of the matrix `values`.
Tensor countBins(TensorBuilder &b, const Tensor &values, Value size,
                 const Tensor &weights, bool binary) {
  Type i64 = b.builder.getI64Type();
  Tensor rows = b.map(values.shape(), i64,
                      [&](Index index) { return b.scalar(index[0], i64); });
  return countBins(flatten(rows), flatten(values), values.dim(0),
                   b.get(size, 0, "size"), weights, binary);
}

Tensor lowerBincount(TensorBuilder &b, tf::BincountOp op) {
  Tensor values = b.expandDims(flatten(b.get(op.getArr())), 0);
  return flatten(countBins(b, values, op.getSize(), b.get(op.getWeights()),
                           /*binary=*/false));
}

Tensor lowerDenseBincount(TensorBuilder &b, tf::DenseBincountOp op) {
  Tensor input = b.get(op.getInput());
  if (input.rank() > 2)
    b.fail("shape ", input.shape(), " has more than two dimensions");
  bool hasRows = input.rank() == 2;
  Tensor bins =
      countBins(b, hasRows ? input : b.expandDims(flatten(input), 0),
                op.getSize(), b.get(op.getWeights()), op.getBinaryOutput());
  return hasRows ? bins : flatten(bins);
}

Tensor lowerHistogram(TensorBuilder &b, tf::HistogramFixedWidthOp op) {
  Tensor values = flatten(b.get(op.getValues()));
  Tensor range = b.get(op.getValueRange(), 1, "value_range");
  b.requireEqual(range.size(), 2, "value_range must have two elements");
  requireAll(
      b, {}, [&](Index) { return range(Dim(0)) < range(Dim(1)); },
      "value_range must rise");
  requireAll(
      b, values.shape(), [&](Index i) { return ~isNan(values(i)); },
      "the values cannot be NaN");
  Dim count = b.sizes(b.get(op.getNbins(), 0, "nbins"))[0];
  b.require(count - 1, "there must be at least one bin");
  Type f64 = b.builder.getF64Type();
  Tensor bins = b.map(values.shape(), b.builder.getI64Type(), [&](Index i) {
    Scalar low = range(Dim(0)), n = b.scalar(count, f64);
    Scalar width = convert(range(Dim(1)), f64) / n - convert(low, f64) / n;
    Scalar value = maximum(values(i), low);
    Scalar above = value.isFloat() ? convert(value - low, f64)
                                   : convert(value, f64) - convert(low, f64);
    return minimum(above / width, n - 1);
  });
  return b.cast(occurrences(bins, count), dtypeOf(op));
}

} // namespace

void addSegmentLowerings(Lowerings &l) {
  using enum Combiner;
  addUnsorted<tf::UnsortedSegmentSumOp, tf::SegmentSumV2Op>(l, Sum);
  addUnsorted<tf::UnsortedSegmentProdOp, tf::SegmentProdV2Op>(l, Product);
  addUnsorted<tf::UnsortedSegmentMaxOp, tf::SegmentMaxV2Op>(l, Max);
  addUnsorted<tf::UnsortedSegmentMinOp, tf::SegmentMinV2Op>(l, Min);
  addSorted<tf::SegmentSumOp, tf::SparseSegmentSumOp,
            tf::SparseSegmentSumWithNumSegmentsOp>(l, Sum);
  addSorted<tf::SegmentProdOp>(l, Product);
  addSorted<tf::SegmentMaxOp>(l, Max, zeroIfEmpty);
  addSorted<tf::SegmentMinOp>(l, Min, zeroIfEmpty);
  addSorted<tf::SegmentMeanOp, tf::SparseSegmentMeanOp,
            tf::SparseSegmentMeanWithNumSegmentsOp>(l, Sum, mean);
  addSorted<tf::SparseSegmentSqrtNOp, tf::SparseSegmentSqrtNWithNumSegmentsOp>(
      l, Sum, overRoot);
  addGradients<tf::SparseSegmentSumGradOp, tf::SparseSegmentSumGradV2Op>(l);
  addGradients<tf::SparseSegmentMeanGradOp, tf::SparseSegmentMeanGradV2Op>(
      l, mean);
  addGradients<tf::SparseSegmentSqrtNGradOp, tf::SparseSegmentSqrtNGradV2Op>(
      l, overRoot);
  l.add<tf::UnsortedSegmentJoinOp>(lowerJoin);
  l.add<tf::BincountOp>(lowerBincount);
  l.add<tf::DenseBincountOp>(lowerDenseBincount);
  l.add<tf::HistogramFixedWidthOp>(lowerHistogram);
}

} // namespace kiln::lowering
