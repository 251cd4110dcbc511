#include "dialects/tf/MathGradientOps.h"
#include "dialects/tf/ReductionOps.h"
#include "dialects/tf/ShapeOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/BroadcastAxes.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

template <typename Op> Axes axesOf(TensorBuilder &b, Op op) {
  return b.constants(b.get(op.getReductionIndices()), "the axes");
}

template <typename... Ops> void addReduction(Lowerings &l, Combiner combiner) {
  l.add<Ops...>([=](TensorBuilder &b, auto op) {
    return b.reduce(combiner, b.get(op.getInput()), axesOf(b, op),
                    KeepDimsOption(op.getKeepDims()));
  });
}

/// Sums along the axes whose flags are one, and leaves them with size one.
Tensor sumWhere(TensorBuilder &b, const Tensor &input, const Dims &flags) {
  Dims shape = input.shape(), extents;
  for (auto [size, flag] : llvm::zip(shape, flags)) {
    extents.push_back(b.toSize(1 + flag * (size - 1)));
    size = b.toSize(size + flag * (1 - size));
  }
  return b.map(shape, input.dtype(), [&](Index outer) {
    return b.reduce(Combiner::Sum, extents, [&](Index inner) {
      Dims source(outer);
      for (auto [position, offset] : llvm::zip(source, inner))
        position += offset;
      return input(source);
    });
  });
}

/// The gradient of a broadcast sums along axes that may be known only at run
/// time. That leaves the rank unknown, unless the axes are kept, or the result
/// is only reshaped and so may as well keep them.
Tensor lowerSum(TensorBuilder &b, tf::SumOp op) {
  Tensor input = b.get(op.getInput());
  Value axes = op.getReductionIndices();
  auto shapes = axes.getDefiningOp<tf::BroadcastGradientArgsOp>();
  auto onlyReshapes = [](OpOperand &use) {
    return isa<tf::ReshapeOp>(use.getOwner()) && use.getOperandNumber() == 0;
  };
  if (shapes && !b.get(axes).size().isConstant() &&
      (op.getKeepDims() || llvm::all_of(op->getUses(), onlyReshapes))) {
    Tensor s0 = b.get(shapes.getS0()), s1 = b.get(shapes.getS1());
    Dims flags =
        axes == shapes.getR0() ? broadcastAxes(s0, s1) : broadcastAxes(s1, s0);
    if (std::ssize(flags) <= input.rank())
      return sumWhere(b, input, flags);
  }
  return b.reduce(Combiner::Sum, input, axesOf(b, op),
                  KeepDimsOption(op.getKeepDims()));
}

/// Kernels cannot reduce by a complex product, so that is a running one.
Tensor lowerProd(TensorBuilder &b, tf::ProdOp op) {
  Tensor x = b.get(op.getInput());
  Axes axes = axesOf(b, op);
  if (isa<ComplexType>(x.dtype())) {
    for (int64_t each : axes) {
      int64_t axis = b.axis(each, x.rank());
      Dims one = x.shape();
      one[axis] = 1;
      Tensor running = cumulate(b.concat({b.full(one, x.dtype(), 1), x}, axis),
                                axis, std::multiplies<>());
      x = b.expandDims(b.take(running, axis, x.dim(axis)), axis);
    }
  }
  return b.reduce(Combiner::Product, x, axes, KeepDimsOption(op.getKeepDims()));
}

Tensor lowerEuclideanNorm(TensorBuilder &b, tf::EuclideanNormOp op) {
  Tensor squares =
      b.elementwise([](Scalar x) { return realPart(x * conjugate(x)); },
                    b.widen(b.get(op.getInput())));
  Tensor sums = b.reduce(Combiner::Sum, squares, axesOf(b, op),
                         KeepDimsOption(op.getKeepDims()));
  return b.map(sums.shape(), dtypeOf(op), [&](Index index) {
    Scalar sum = realPart(sums(index));
    if (!sum.isFloat())
      sum = convert(sum, b.builder.getF64Type());
    return sum.apply<math::SqrtOp>();
  });
}

Scalar logAddExp(const Scalar &x, const Scalar &y) {
  Scalar high = maximum(x, y);
  return select(high == -HUGE_VAL, high,
                high + exp(minimum(x, y) - high).apply<math::Log1pOp>());
}

template <typename Op, typename Function>
void addCumulative(Lowerings &l, Function combine, double identity) {
  l.add<Op>([=](TensorBuilder &b, Op op) {
    Tensor x = b.get(op.getX());
    int64_t axis = b.axis(b.get(op.getAxis(), 0, "the axis"), x.rank());
    Tensor wide =
        b.cast(x, b.accumulatorOf(x.dtype(),
                                  isa<tf::CumprodOp>(*op) ? 0 : x.dim(axis)));
    ScanOptions options{op.getExclusive(), op.getReverse(), identity};
    return b.cast(isa<tf::CumsumOp>(*op)
                      ? runningSum(wide, axis, options)
                      : cumulate(wide, axis, combine, options),
                  x.dtype());
  });
}

Tensor lowerMean(TensorBuilder &b, tf::MeanOp op) {
  return b.mean(b.get(op.getInput()), axesOf(b, op),
                KeepDimsOption(op.getKeepDims()));
}

/// The first position of the extreme. As in TensorFlow, NaN never counts.
template <typename Op>
Tensor lowerArgExtreme(TensorBuilder &b, Op op, Combiner combiner) {
  Tensor input = b.get(op.getInput());
  int64_t axis = b.axis(b.get(op.getDimension()), input.rank());
  Dim length = input.dim(axis);
  b.require(length - 1, "axis ", axis, " of shape ", input.shape(),
            " is empty");
  Tensor numbers = input;
  if (isa<FloatType>(input.dtype())) {
    double worst = combiner == Combiner::Max ? -HUGE_VAL : HUGE_VAL;
    numbers = b.elementwise(
        [&](Scalar x) { return select(isNan(x), worst, x); }, input);
  }
  Tensor extreme = b.reduce(combiner, numbers, axis, KeepDims);
  Tensor matches = b.elementwise([](Scalar x, Scalar y) { return x == y; },
                                 numbers, extreme);
  Type i64 = b.builder.getI64Type();
  Tensor positions = b.map(input.shape(), i64, [&](Index index) {
    return select(matches(index), b.scalar(index[axis], i64),
                  b.scalar(length, i64));
  });
  return b.cast(b.reduce(Combiner::Min, positions, axis, DropDims),
                dtypeOf(op));
}

} // namespace

void addReductionLowerings(Lowerings &lowerings) {
  lowerings.add<tf::SumOp>(lowerSum);
  lowerings.add<tf::ProdOp>(lowerProd);
  addReduction<tf::MaxOp, tf::AnyOp>(lowerings, Combiner::Max);
  addReduction<tf::MinOp, tf::AllOp>(lowerings, Combiner::Min);
  lowerings.add<tf::MeanOp>(lowerMean);
  lowerings.add<tf::ArgMaxOp, tf::ArgMinOp>([](TensorBuilder &b, auto op) {
    return lowerArgExtreme(
        b, op, isa<tf::ArgMaxOp>(*op) ? Combiner::Max : Combiner::Min);
  });
  lowerings.add<tf::EuclideanNormOp>(lowerEuclideanNorm);
  addCumulative<tf::CumsumOp>(lowerings, std::plus<>(), 0);
  addCumulative<tf::CumprodOp>(lowerings, std::multiplies<>(), 1);
  addCumulative<tf::CumulativeLogsumexpOp>(lowerings, logAddExp, -HUGE_VAL);
}

} // namespace kiln::lowering
