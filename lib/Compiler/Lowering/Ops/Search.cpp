#include "dialects/tf/SearchOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// The positions of the first `k` elements of each row, once it is sorted.
Tensor leadingPositions(TensorBuilder &b, const Tensor &input, const Dim &k,
                        bool descending) {
  if (input.rank() == 0)
    b.fail("a scalar cannot be sorted");
  b.require(input.dim(-1) - k, "the rows of shape ", input.shape(),
            " do not have ", k, " elements");
  Type i64 = b.builder.getI64Type();
  Dims shape = input.shape();
  shape.back() = k;
  return b.callHost("LeadingPositions",
                    {b.widen(input), b.fromDims({k}, {}, i64)},
                    HostResult{shape, i64},
                    {{"descending", b.builder.getBoolAttr(descending)}})[0];
}

SmallVector<Tensor> lowerTopK(TensorBuilder &b, tf::TopKV2Op op) {
  Tensor input = b.get(op.getInput());
  Dim k = b.sizes(b.get(op.getK(), 0, "k"))[0];
  Tensor positions = leadingPositions(b, input, k, /*descending=*/true);
  int64_t last = input.rank() - 1;
  return {b.gather(input, positions, last, last),
          b.cast(positions, dtypeOf(op.getIndices()))};
}

Tensor lowerNthElement(TensorBuilder &b, tf::NthElementOp op) {
  Tensor input = b.get(op.getInput());
  Dim n = b.sizes(b.get(op.getN(), 0, "n"))[0];
  Tensor positions = leadingPositions(b, input, n + 1, op.getReverse());
  int64_t last = input.rank() - 1;
  return b.gather(input, b.take(positions, last, n), last, last);
}

Tensor lowerBound(TensorBuilder &b, Operation *op) {
  Tensor sorted = b.get(op->getOperand(0), 2, "sorted_inputs");
  Tensor values = b.get(op->getOperand(1), 2, "values");
  b.requireEqual(sorted.dim(0), values.dim(0), "shapes ", sorted.shape(),
                 " and ", values.shape(), " differ in their rows");
  Tensor places = partitionPoint(
      b, values.shape(), sorted.dim(1), [&](Index index, const Dim &position) {
        Scalar there = sorted({index[0], position}), value = values(index);
        return isa<tf::LowerBoundOp>(op) ? there < value : ~(value < there);
      });
  return b.cast(places, dtypeOf(op->getResult(0)));
}

Tensor lowerBucketize(TensorBuilder &b, tf::BucketizeOp op) {
  Tensor input = b.get(op.getInput());
  ArrayRef<float> limits = op.getBoundaries();
  if (!llvm::is_sorted(limits))
    b.fail("the boundaries must be sorted");
  Type f32 = b.builder.getF32Type();
  Tensor boundaries = b.constant(DenseElementsAttr::get(
      RankedTensorType::get(std::ssize(limits), f32), limits));
  // TensorFlow compares as C++ does, which rounds an integer to float32.
  Type common = input.dtype().isF64() ? input.dtype() : f32;
  Tensor buckets = partitionPoint(
      b, input.shape(), boundaries.size(), [&](Index index, const Dim &at) {
        Scalar value = convert(input(index), common);
        return ~(value < convert(boundaries(at), common));
      });
  return b.cast(buckets, dtypeOf(op));
}

/// The distinct slices along an axis, numbered in order of appearance.
struct Distinct {
  Distinct(TensorBuilder &b, const Tensor &x, int64_t axis) {
    if (isa<ComplexType>(x.dtype()))
      throw UnsupportedDType{x.dtype()};
    Axes order = llvm::to_vector<4>(llvm::seq(x.rank()));
    std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
    Type i64 = b.builder.getI64Type();
    auto results = b.callHost("DistinctRows", b.widen(b.transpose(x, order)),
                              {{{kUnknownSize}, i64}, {{x.dim(axis)}, i64}});
    firsts = results[0];
    numbers = results[1];
  }

  /// Where each distinct slice first appears, and the number of every slice.
  Tensor firsts, numbers;
};

template <typename Op>
SmallVector<Tensor> lowerUnique(TensorBuilder &b, Op op) {
  Axes axes;
  if constexpr (requires { op.getAxis(); })
    axes = b.constants(b.get(op.getAxis(), 1, "the axis"), "the axis");
  if (axes.size() > 1)
    b.fail("there can be only one axis");
  Tensor x = axes.empty() ? b.get(op.getX(), 1, "x") : b.get(op.getX());
  int64_t axis = axes.empty() ? 0 : b.axis(axes[0], x.rank());
  Distinct distinct(b, x, axis);
  Type dtype = dtypeOf(op.getIdx());
  SmallVector<Tensor> results{b.gather(x, distinct.firsts, axis, 0),
                              b.cast(distinct.numbers, dtype)};
  if (op->getNumResults() > results.size())
    results.push_back(
        b.cast(occurrences(distinct.numbers, distinct.firsts.size()), dtype));
  return results;
}

/// Whether each element of the vector `x` is missing from the vector `y`.
Tensor findMissing(TensorBuilder &b, const Tensor &x, const Tensor &y) {
  // Trying every pair is quick for a short list, and folds for a list of axes.
  constexpr int64_t kShortList = 64;
  Type i1 = b.builder.getI1Type(), i32 = b.builder.getI32Type();
  if (isNonNegative(kShortList - y.size()))
    return b.map(x.shape(), i1, [&](Index i) {
      return b.reduce(Combiner::Sum, y.shape(),
                      [&](Index j) { return convert(x(i) == y(j), i32); }) == 0;
    });
  Distinct distinct(b, b.concat({y, x}, 0), 0);
  return b.map(x.shape(), i1, [&](Index i) {
    Dim number = b.indexFrom(distinct.numbers(y.size() + i[0]));
    return ~isWithin(b, distinct.firsts(number), y.size());
  });
}

SmallVector<Tensor> lowerListDiff(TensorBuilder &b, tf::ListDiffOp op) {
  Tensor x = b.get(op.getX(), 1, "x");
  Tensor kept = nonZeroOffsets(findMissing(b, x, b.get(op.getY(), 1, "y")));
  return {b.gather(x, kept, 0, 0), b.cast(kept, dtypeOf(op.getIdx()))};
}

} // namespace

void addSearchLowerings(Lowerings &lowerings) {
  lowerings.add<tf::TopKV2Op>(lowerTopK);
  lowerings.add<tf::NthElementOp>(lowerNthElement);
  lowerings.add<tf::LowerBoundOp, tf::UpperBoundOp>(lowerBound);
  lowerings.add<tf::BucketizeOp>(lowerBucketize);
  lowerings.add<tf::WhereOp>([](TensorBuilder &b, tf::WhereOp op) {
    Tensor input = b.get(op.getInput());
    return unravel(nonZeroOffsets(input), input.shape());
  });
  lowerings.add<tf::UniqueOp, tf::UniqueV2Op, tf::UniqueWithCountsOp,
                tf::UniqueWithCountsV2Op>(
      [](TensorBuilder &b, auto op) { return lowerUnique(b, op); });
  lowerings.add<tf::ListDiffOp>(lowerListDiff);
}

} // namespace kiln::lowering
