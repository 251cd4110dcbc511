#include "dialects/tf/BlockOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Window.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// The size of a block, and the padding or cropping, along each spatial axis.
struct Blocks {
  Dims sizes, before, after;
};

Blocks readBlocks(TensorBuilder &b, const Tensor &x, const Dims &sizes,
                  Value edges) {
  int64_t rank = std::ssize(sizes);
  if (x.rank() <= rank)
    b.fail("shape ", x.shape(), " has no room for blocks of shape ", sizes);
  Tensor table = b.get(edges);
  b.requireSameShape(table.shape(), {rank, 2}, "blocks of shape ", sizes,
                     " need paddings or crops of shape [", rank, ",2], not ",
                     table.shape());
  Dims flat = b.dims(b.reshape(table, {2 * rank}));
  b.require(flat, "paddings and crops cannot be negative, as in ", flat);
  Blocks blocks{.sizes = sizes};
  for (int64_t axis = 0; axis < rank; ++axis) {
    b.require(sizes[axis] - 1, "blocks of shape ", sizes, " are empty");
    blocks.before.push_back(b.toSize(flat[2 * axis]));
    blocks.after.push_back(b.toSize(flat[2 * axis + 1]));
  }
  return blocks;
}

Dim divideExactly(TensorBuilder &b, const Dim &size, const Dim &block) {
  Dim count = floorDiv(size, block);
  b.require(count * block - size, "size ", size, " is not a multiple of ",
            block);
  return count;
}

Tensor spaceToBatch(TensorBuilder &b, const Tensor &x, const Dims &sizes,
                    Value paddings) {
  Blocks blocks = readBlocks(b, x, sizes, paddings);
  size_t rank = sizes.size();
  Dims shape = x.shape();
  for (size_t axis = 0; axis < rank; ++axis)
    shape[axis + 1] = divideExactly(
        b, blocks.before[axis] + shape[axis + 1] + blocks.after[axis],
        sizes[axis]);
  Tensor split = b.map(chain({sizes, shape}), x.dtype(), [&](Index i) {
    Dims source(i.drop_front(rank)), conditions;
    for (size_t axis = 0; axis < rank; ++axis) {
      Dim &position = source[axis + 1];
      position = position * sizes[axis] + i[axis] - blocks.before[axis];
      if (blocks.before[axis] + blocks.after[axis] != 0)
        conditions.append({position, x.dim(axis + 1) - 1 - position});
    }
    return x.padded(source, conditions, numberAttr(x.dtype(), 0));
  });
  shape[0] *= product(sizes);
  return b.reshape(split, shape);
}

Tensor batchToSpace(TensorBuilder &b, const Tensor &x, const Dims &sizes,
                    Value crops) {
  Blocks blocks = readBlocks(b, x, sizes, crops);
  Dims shape = x.shape();
  shape[0] = divideExactly(b, shape[0], product(sizes));
  for (auto [axis, block] : llvm::enumerate(sizes)) {
    Dim whole = shape[axis + 1] * block;
    Dim cropped = blocks.before[axis] + blocks.after[axis];
    b.require(whole - cropped, "cannot crop ", cropped, " from size ", whole);
    shape[axis + 1] = whole - cropped;
  }
  return b.map(shape, x.dtype(), [&](Index i) {
    Dims source(i), within;
    for (auto [axis, block] : llvm::enumerate(sizes)) {
      Dim position = i[axis + 1] + blocks.before[axis];
      source[axis + 1] = floorDiv(position, block);
      within.push_back(mod(position, block));
    }
    source[0] += linearize(within, sizes) * shape[0];
    return x(source);
  });
}

template <typename Op> Dims blockShape(TensorBuilder &b, Op op) {
  return b.sizes(b.get(op.getBlockShape(), 1, "block_shape"));
}

template <typename Op> Dim blockSize(TensorBuilder &b, Op op) {
  auto size = static_cast<int64_t>(op.getBlockSize());
  if (size < 2 || size > INT32_MAX)
    b.fail("block_size cannot be ", size);
  return size;
}

/// Either direction swaps the columns with the rows within a block.
template <typename Op> Tensor lowerDepthBlocks(TensorBuilder &b, Op op) {
  bool channelsFirst = op.getDataFormat() == "NCHW";
  if (!channelsFirst && op.getDataFormat() != "NHWC")
    b.unsupported("data format '", op.getDataFormat(), "' is not supported");
  Tensor x = b.get(op.getInput(), 4, "the input");
  if (channelsFirst)
    x = b.transpose(x, {0, 2, 3, 1});
  Dim block = blockSize(b, op);
  Dim batch = x.dim(0), rows = x.dim(1), columns = x.dim(2), depth = x.dim(3);
  Dims split, merged;
  if (isa<tf::SpaceToDepthOp>(*op)) {
    rows = divideExactly(b, rows, block);
    columns = divideExactly(b, columns, block);
    split = {batch, rows, block, columns, block * depth};
    merged = {batch, rows, columns, block * block * depth};
  } else {
    depth = divideExactly(b, depth, block * block);
    split = {batch, rows, columns, block, block * depth};
    merged = {batch, rows * block, columns * block, depth};
  }
  Tensor y =
      b.reshape(b.transpose(b.reshape(x, split), {0, 1, 3, 2, 4}), merged);
  return channelsFirst ? b.transpose(y, {0, 3, 1, 2}) : y;
}

} // namespace

void addBlockLowerings(Lowerings &lowerings) {
  lowerings.add<tf::SpaceToBatchNDOp>([](TensorBuilder &b, auto op) {
    return spaceToBatch(b, b.get(op.getInput()), blockShape(b, op),
                        op.getPaddings());
  });
  lowerings.add<tf::BatchToSpaceNDOp>([](TensorBuilder &b, auto op) {
    return batchToSpace(b, b.get(op.getInput()), blockShape(b, op),
                        op.getCrops());
  });
  lowerings.add<tf::SpaceToBatchOp>([](TensorBuilder &b, auto op) {
    return spaceToBatch(b, b.get(op.getInput(), 4, "the input"),
                        Dims(2, blockSize(b, op)), op.getPaddings());
  });
  lowerings.add<tf::BatchToSpaceOp>([](TensorBuilder &b, auto op) {
    return batchToSpace(b, b.get(op.getInput(), 4, "the input"),
                        Dims(2, blockSize(b, op)), op.getCrops());
  });
  lowerings.add<tf::SpaceToDepthOp, tf::DepthToSpaceOp>(
      [](TensorBuilder &b, auto op) { return lowerDepthBlocks(b, op); });
}

} // namespace kiln::lowering
