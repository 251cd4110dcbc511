#include "dialects/tf/IndexingOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/StridedSlice.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Tensor lowerSlice(TensorBuilder &b, tf::SliceOp op) {
  Tensor input = b.get(op.getInput());
  Dims begin = b.dims(b.get(op.getBegin(), 1, "begin"));
  Dims sizes = b.dims(b.get(op.getSize(), 1, "size"));
  if (begin.size() != input.rank() || sizes.size() != input.rank())
    b.fail("begin ", begin, " and size ", sizes, " do not fit shape ",
           input.shape());
  Dims shape;
  for (auto [start, size, whole] : llvm::zip(begin, sizes, input.shape())) {
    Dim length = size + b.isNegative(size) * (whole - start + 1);
    b.require({start, size + 1, length, whole - start - length}, "begin ",
              begin, " and size ", sizes, " reach outside shape ",
              input.shape());
    shape.push_back(b.toSize(length));
  }
  return b.slice(input, begin, shape);
}

Tensor lowerStridedSlice(TensorBuilder &b, tf::StridedSliceOp op) {
  Tensor input = b.get(op.getInput());
  return StridedSlice::of(b, op, input.shape()).read(input);
}

Tensor lowerStridedSliceGrad(TensorBuilder &b, tf::StridedSliceGradOp op) {
  Tensor dy = b.get(op.getDy());
  Dims shape = b.sizes(b.get(op.getShape(), 1, "the shape"));
  auto slice = StridedSlice::of(b, op, shape);
  b.requireSameShape(dy.shape(), slice.shape(), "a gradient of shape ",
                     dy.shape(), " does not fit shape ", slice.shape());
  return slice.update(b.full(shape, dy.dtype(), 0),
                      b.reshape(dy, slice.shape()));
}

Tensor lowerSliceUpdate(TensorBuilder &b, tf::TensorStridedSliceUpdateOp op) {
  Tensor input = b.get(op.getInput());
  return StridedSlice::of(b, op, input.shape())
      .update(input, b.get(op.getValue()));
}

SmallVector<Tensor> split(TensorBuilder &b, const Tensor &value, int64_t axis,
                          const Dims &sizes) {
  SmallVector<Tensor> parts;
  Dims offsets(value.rank()), shape = value.shape();
  Dim start;
  for (const Dim &size : sizes) {
    shape[axis] = size;
    offsets[axis] = b.startOfPart(start, sizes.size(), value);
    parts.push_back(b.slice(value, offsets, shape));
    start = b.addSizes(start, size);
  }
  return parts;
}

SmallVector<Tensor> lowerSplit(TensorBuilder &b, tf::SplitOp op) {
  Tensor value = b.get(op.getValue());
  int64_t axis = b.axis(b.get(op.getSplitDim()), value.rank());
  int64_t count = op->getNumResults();
  Dim size = floorDiv(value.dim(axis), count);
  b.requireEqual(size * count, value.dim(axis), "axis ", axis, " of shape ",
                 value.shape(), " cannot be cut into ", count, " equal parts");
  return split(b, value, axis, Dims(count, size));
}

SmallVector<Tensor> lowerSplitV(TensorBuilder &b, tf::SplitVOp op) {
  Tensor value = b.get(op.getValue());
  int64_t axis = b.axis(b.get(op.getSplitDim()), value.rank());
  Dims wanted = b.dims(b.get(op.getSizeSplits(), 1, "size_splits"));
  if (wanted.size() != op->getNumResults())
    b.fail("sizes ", wanted, " are not ", op->getNumResults(), " in number");
  Dim given, numMissing;
  for (const Dim &size : wanted) {
    b.require(size + 1, "a size cannot be ", size, ", which is below -1");
    numMissing = b.addSizes(numMissing, b.isNegative(size));
    given = b.addSizes(given, size + b.isNegative(size));
  }
  Dim rest = value.dim(axis) - given;
  b.require({1 - numMissing, rest, (numMissing - 1) * rest}, "sizes ", wanted,
            " do not add up to ", value.dim(axis));
  rest = b.toSize(rest);
  return split(b, value, axis,
               llvm::map_to_vector<4>(wanted, [&](const Dim &size) {
                 return b.toSize(size + b.isNegative(size) * (rest + 1));
               }));
}

SmallVector<Tensor> lowerUnpack(TensorBuilder &b, tf::UnpackOp op) {
  Tensor value = b.get(op.getValue());
  int64_t axis = b.axis(op.getAxis(), value.rank());
  int64_t count = op->getNumResults();
  b.requireEqual(value.dim(axis), count, "axis ", axis, " of shape ",
                 value.shape(), " is not of size ", count);
  return llvm::map_to_vector<0>(llvm::seq(count), [&](int64_t i) {
    return b.take(value, axis, b.startOfPart(i, count, value));
  });
}

Tensor lowerGatherV2(TensorBuilder &b, tf::GatherV2Op op) {
  Tensor params = b.get(op.getParams()), indices = b.get(op.getIndices());
  auto batchRank = static_cast<int64_t>(op.getBatchDims());
  return b.gather(params, indices, b.axis(b.get(op.getAxis()), params.rank()),
                  batchRank < 0 ? batchRank + indices.rank() : batchRank);
}

Tensor lowerOneHot(TensorBuilder &b, tf::OneHotOp op) {
  Tensor indices = b.get(op.getIndices());
  Tensor on = b.get(op.getOnValue(), 0, "on_value");
  Tensor off = b.get(op.getOffValue(), 0, "off_value");
  int64_t axis = b.axis(op.getAxis(), indices.rank() + 1);
  Dims shape = indices.shape();
  shape.insert(shape.begin() + axis,
               b.sizes(b.get(op.getDepth(), 0, "depth"))[0]);
  Type i64 = b.builder.getI64Type();
  return b.map(shape, on.dtype(), [&](Index index) {
    Dims position(index);
    position.erase(position.begin() + axis);
    return select(convert(indices(position), i64) == b.scalar(index[axis], i64),
                  on(), off());
  });
}

} // namespace

void addIndexingLowerings(Lowerings &lowerings) {
  lowerings.add<tf::SliceOp>(lowerSlice);
  lowerings.add<tf::StridedSliceOp>(lowerStridedSlice);
  lowerings.add<tf::StridedSliceGradOp>(lowerStridedSliceGrad);
  lowerings.add<tf::TensorStridedSliceUpdateOp>(lowerSliceUpdate);
  lowerings.add<tf::SplitOp>(lowerSplit);
  lowerings.add<tf::SplitVOp>(lowerSplitV);
  lowerings.add<tf::UnpackOp>(lowerUnpack);
  lowerings.add<tf::GatherV2Op>(lowerGatherV2);
  lowerings.add<tf::GatherOp>([](TensorBuilder &b, tf::GatherOp op) {
    return b.gather(b.get(op.getParams()), b.get(op.getIndices()), 0, 0);
  });
  lowerings.add<tf::OneHotOp>(lowerOneHot);
}

} // namespace kiln::lowering
