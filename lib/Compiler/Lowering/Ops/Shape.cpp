#include "dialects/tf/ShapeOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Reshape.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

SmallVector<Tensor> lowerShapes(TensorBuilder &b, Operation *op) {
  return llvm::map_to_vector<0>(b.get(op->getOperands()), [&](const Tensor &x) {
    return b.fromSizes(x.shape(), {x.rank()}, dtypeOf(op->getResult(0)));
  });
}

Tensor lowerReshape(TensorBuilder &b, tf::ReshapeOp op) {
  Tensor input = b.get(op.getTensor()), request = b.get(op.getShape());
  if (request.rank() > 1)
    b.fail("a shape must be a vector, not of shape ", request.shape());
  return b.reshape(input, resolveShape(b, input.shape(), b.dims(request)));
}

Tensor lowerSqueeze(TensorBuilder &b, tf::SqueezeOp op) {
  Tensor input = b.get(op.getInput());
  Axes axes = llvm::map_to_vector<4>(op.getSqueezeDims(), [&](int64_t axis) {
    return b.axis(axis, input.rank());
  });
  Dims shape;
  for (auto [axis, size] : llvm::enumerate(input.shape())) {
    if (llvm::is_contained(axes, axis))
      b.requireEqual(size, 1, "axis ", axis, " of shape ", input.shape(),
                     " is not of size 1");
    else if (!axes.empty() ||
             b.constant(isNonZero(size - 1), "which sizes are 1"))
      shape.push_back(size);
  }
  return b.reshape(input, shape);
}

Tensor lowerExpandDims(TensorBuilder &b, tf::ExpandDimsOp op) {
  Tensor input = b.get(op.getInput());
  return b.expandDims(input, b.axis(b.get(op.getDim()), input.rank() + 1));
}

Tensor lowerFill(TensorBuilder &b, tf::FillOp op) {
  Tensor value = b.get(op.getValue());
  b.requireEqual(value.size(), 1, "the value must be a scalar, not of shape ",
                 value.shape());
  return b.broadcast(b.reshape(value, {}), b.sizes(b.get(op.getDims())));
}

Tensor lowerRange(TensorBuilder &b, tf::RangeOp op) {
  auto scalar = [&](Value operand, StringRef role) {
    Tensor x = b.get(operand);
    b.requireSameShape(x.shape(), Dims(x.rank() > 0, 1), role,
                       " must be a scalar, not of shape ", x.shape());
    return b.reshape(x, {});
  };
  Tensor start = scalar(op.getStart(), "start");
  Tensor limit = scalar(op.getLimit(), "limit");
  Tensor delta = scalar(op.getDelta(), "delta");
  Type dtype = start.dtype(), i64 = b.builder.getI64Type();
  // The count is negative if the steps do not lead from start to limit.
  Dim count;
  if (dtype.isInteger()) {
    Dim step = b.dim(delta, "delta");
    Dim direction = 1 - 2 * b.isNegative(step);
    Dim distance = direction * (b.dim(limit, "limit") - b.dim(start, "start"));
    b.require({direction * step - 1, distance}, "steps of ", step,
              " do not lead from start to limit");
    count = ceilDiv(distance, direction * step);
  } else {
    count = b.dim(b.map({}, i64,
                        [&](Index) {
                          Scalar steps = (limit() - start()) / delta();
                          return select(steps >= 0, steps.apply<math::CeilOp>(),
                                        -1);
                        }),
                  "the length");
    b.require(count, "the steps do not lead from start to limit");
  }
  return b.map({b.toSize(count)}, dtype, [&](Index index) {
    return start() + b.scalar(index[0], dtype) * delta();
  });
}

Tensor lowerLinSpace(TensorBuilder &b, tf::LinSpaceOp op) {
  Tensor start = b.get(op.getStart(), 0, "start");
  Tensor stop = b.get(op.getStop(), 0, "stop");
  Dim count = b.sizes(b.get(op.getNum(), 0, "num"))[0];
  b.require(count - 1, "num must be positive");
  Type dtype = start.dtype(), i64 = b.builder.getI64Type();
  return b.map({count}, dtype, [&](Index index) {
    Scalar step = (stop() - start()) / b.scalar(count - 1, dtype);
    Scalar i = b.scalar(index[0], i64);
    Scalar inner = select(i == b.scalar(count - 1, i64), stop(),
                          start() + step * b.scalar(index[0], dtype));
    return select(i == 0, start(), inner);
  });
}

Tensor lowerBroadcastArgs(TensorBuilder &b, tf::BroadcastArgsOp op) {
  Dims first = b.sizes(b.get(op.getS0(), 1, "s0"));
  Dims shape = b.broadcastShapes(first, b.sizes(b.get(op.getS1(), 1, "s1")));
  return b.fromDims(shape, {std::ssize(shape)}, dtypeOf(op));
}

} // namespace

void addShapeLowerings(Lowerings &lowerings) {
  lowerings.add<tf::ShapeOp, tf::ShapeNOp>(lowerShapes);
  lowerings.add<tf::SizeOp>([](TensorBuilder &b, tf::SizeOp op) {
    return b.fromSizes({b.get(op.getInput()).size()}, {}, dtypeOf(op));
  });
  lowerings.add<tf::RankOp>([](TensorBuilder &b, tf::RankOp op) {
    return b.fromDims({b.get(op.getInput()).rank()}, {}, dtypeOf(op));
  });
  lowerings.add<tf::ReshapeOp>(lowerReshape);
  lowerings.add<tf::SqueezeOp>(lowerSqueeze);
  lowerings.add<tf::ExpandDimsOp>(lowerExpandDims);
  lowerings.add<tf::BroadcastToOp>([](TensorBuilder &b, tf::BroadcastToOp op) {
    return b.broadcast(b.get(op.getInput()), b.sizes(b.get(op.getShape())));
  });
  lowerings.add<tf::FillOp>(lowerFill);
  lowerings.add<tf::ZerosLikeOp, tf::OnesLikeOp>([](TensorBuilder &b, auto op) {
    return b.full(b.get(op.getX()).shape(), dtypeOf(op),
                  isa<tf::OnesLikeOp>(*op));
  });
  lowerings.add<tf::RangeOp>(lowerRange);
  lowerings.add<tf::LinSpaceOp>(lowerLinSpace);
  lowerings.add<tf::BroadcastArgsOp>(lowerBroadcastArgs);
  lowerings.add<tf::EmptyOp>([](TensorBuilder &b, tf::EmptyOp op) {
    return b.full(b.sizes(b.get(op.getShape(), 1, "the shape")), dtypeOf(op),
                  0);
  });
}

} // namespace kiln::lowering
