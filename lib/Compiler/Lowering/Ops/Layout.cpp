#include "dialects/tf/LayoutOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Scatter.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Tensor lowerTranspose(TensorBuilder &b, Operation *op) {
  Tensor x = b.get(op->getOperand(0));
  if (isa<tf::ConjugateTransposeOp>(op) && isa<ComplexType>(x.dtype()))
    x = b.elementwise(conjugate, x);
  Axes permutation = b.constants(b.get(op->getOperand(1), 1, "the permutation"),
                                 "the permutation");
  for (int64_t &axis : permutation)
    axis = b.axis(axis, x.rank());
  Axes sorted = permutation;
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq(x.rank())))
    b.fail(llvm::to_vector_of<Dim, 4>(permutation),
           " is not a permutation of the axes of ", x.shape());
  return b.transpose(x, permutation);
}

Tensor lowerTile(TensorBuilder &b, tf::TileOp op) {
  Tensor input = b.get(op.getInput());
  Dims multiples = b.sizes(b.get(op.getMultiples(), 1, "multiples"));
  if (multiples.size() != input.rank())
    b.fail("multiples ", multiples, " do not fit shape ", input.shape());
  // Each axis becomes two, so that no index needs a division.
  Dims split, shape;
  for (auto [multiple, size] : llvm::zip(multiples, input.shape())) {
    split.append({multiple, size});
    shape.push_back(multiple * size);
  }
  Tensor repeated = b.map(split, input.dtype(), [&](Index index) {
    return input(
        llvm::map_to_vector<4>(llvm::seq(input.rank()), [&](int64_t axis) {
          return index[2 * axis + 1];
        }));
  });
  return b.reshape(repeated, shape);
}

Tensor reverse(TensorBuilder &b, const Tensor &input, ArrayRef<int64_t> axes) {
  return b.map(input.shape(), input.dtype(), [&](Index index) {
    Dims source(index);
    for (int64_t axis : axes)
      source[axis] = input.dim(axis) - 1 - index[axis];
    return input(source);
  });
}

Tensor lowerReverseV2(TensorBuilder &b, tf::ReverseV2Op op) {
  Tensor input = b.get(op.getTensor());
  SetVector<int64_t> axes;
  for (int64_t axis : b.constants(b.get(op.getAxis()), "the axes"))
    if (!axes.insert(b.axis(axis, input.rank())))
      b.fail("axis ", axis, " is given twice");
  return reverse(b, input, axes.getArrayRef());
}

Tensor lowerReverse(TensorBuilder &b, tf::ReverseOp op) {
  Tensor input = b.get(op.getTensor());
  Axes flags = b.constants(b.get(op.getDims(), 1, "dims"), "dims"), axes;
  if (flags.size() != input.rank())
    b.fail("dims must have a flag for each axis of shape ", input.shape());
  llvm::copy_if(llvm::seq(input.rank()), std::back_inserter(axes),
                [&](int64_t axis) { return flags[axis]; });
  return reverse(b, input, axes);
}

Tensor lowerReverseSequence(TensorBuilder &b, tf::ReverseSequenceOp op) {
  Tensor input = b.get(op.getInput());
  Tensor lengths = b.get(op.getSeqLengths(), 1, "seq_lengths");
  int64_t along = b.axis(op.getSeqDim(), input.rank());
  int64_t batch = b.axis(op.getBatchDim(), input.rank());
  if (along == batch)
    b.fail("seq_dim and batch_dim must differ");
  b.requireEqual(lengths.size(), input.dim(batch), "there are ", lengths.size(),
                 " lengths for a batch of ", input.dim(batch));
  Type i64 = b.builder.getI64Type();
  return b.map(input.shape(), input.dtype(), [&](Index index) {
    Dim length = checkedIndex(b, lengths(index[batch]), input.dim(along) + 1,
                              index[batch]);
    Scalar mirrored = b.scalar(length - 1 - index[along], i64);
    Dims source(index);
    source[along] = b.indexFrom(
        select(mirrored < 0, b.scalar(index[along], i64), mirrored));
    return input(source);
  });
}

Tensor lowerRoll(TensorBuilder &b, tf::RollOp op) {
  Tensor input = b.get(op.getInput());
  Tensor shift = b.get(op.getShift()), axes = b.get(op.getAxis());
  if (input.rank() == 0 || shift.rank() > 1 || axes.rank() > 1)
    b.fail("the input cannot be a scalar, nor the shifts or axes a matrix");
  b.requireSameShape(shift.shape(), axes.shape(), "shifts of shape ",
                     shift.shape(), " do not fit axes of shape ", axes.shape());
  Dims shifts(input.rank());
  for (auto [each, amount] :
       llvm::zip(b.constants(axes, "the axes"), b.dims(shift))) {
    int64_t axis = b.axis(each, input.rank());
    const Dim &size = input.dim(axis);
    shifts[axis] = b.toSize(mod(shifts[axis] + mod(amount, size), size));
  }
  return b.map(input.shape(), input.dtype(), [&](Index index) {
    Dims source(index);
    for (auto [position, amount, size] :
         llvm::zip(source, shifts, input.shape()))
      if (amount != 0)
        position += size * min(max(amount - position, 0), 1) - amount;
    return input(source);
  });
}

Tensor concat(TensorBuilder &b, ValueRange operands, Value axis) {
  SmallVector<Tensor> values = b.get(operands);
  return b.concat(values, b.axis(b.get(axis), values.front().rank()));
}

Tensor lowerParallelConcat(TensorBuilder &b, tf::ParallelConcatOp op) {
  SmallVector<Tensor> values = b.get(op.getValues());
  for (const Tensor &value : values)
    b.requireEqual(value.rank() ? value.dim(0) : 0, 1, "shape ", value.shape(),
                   " does not have one row");
  return b.concat(values, 0);
}

SmallVector<Tensor> lowerConcatOffset(TensorBuilder &b, tf::ConcatOffsetOp op) {
  Dims first = b.sizes(b.get(op.getShape().front(), 1, "a shape"));
  int64_t rank = std::ssize(first);
  int64_t axis = b.axis(b.get(op.getConcatDim()), rank);
  Dims offsets(rank);
  return llvm::map_to_vector<0>(op.getShape(), [&](Value each) {
    Dims shape = b.sizes(b.get(each, 1, "a shape")), others = shape;
    if (shape.size() == first.size())
      others[axis] = first[axis];
    b.requireSameShape(first, others, "shapes ", first, " and ", shape,
                       " cannot be joined along axis ", axis);
    Tensor start = b.fromSizes(offsets, {rank}, dtypeOf(each));
    offsets[axis] = b.addSizes(offsets[axis], shape[axis]);
    return start;
  });
}

Tensor lowerPack(TensorBuilder &b, tf::PackOp op) {
  SmallVector<Tensor> values = b.get(op.getValues());
  Dims shape = values.front().shape();
  int64_t axis = b.axis(op.getAxis(), values.front().rank() + 1);
  for (Tensor &value : values) {
    b.requireSameShape(shape, value.shape(), "shapes ", shape, " and ",
                       value.shape(), " differ");
    value = b.expandDims(value, axis);
  }
  return b.concat(values, axis);
}

/// Where each letter of `of` is in `among`.
Tensor positionsOf(TensorBuilder &b, StringRef of, StringRef among,
                   Type dtype) {
  Dims positions;
  for (char letter : of)
    if (of.count(letter) == 1 && among.count(letter) == 1)
      positions.push_back(among.find(letter));
  if (positions.size() != of.size() || positions.size() != among.size())
    b.fail("the formats ", of, " and ", among,
           " must have the same letters, once each");
  return b.fromDims(positions, {std::ssize(positions)}, dtype);
}

Tensor lowerDimMap(TensorBuilder &b, tf::DataFormatDimMapOp op) {
  Tensor table =
      positionsOf(b, op.getSrcFormat(), op.getDstFormat(), dtypeOf(op));
  auto rank = static_cast<double>(op.getSrcFormat().size());
  Tensor axes = b.elementwise(
      [&](Scalar x) { return select(x < 0, x + rank, x); }, b.get(op.getX()));
  return b.gather(table, axes, 0, 0);
}

Tensor lowerVecPermute(TensorBuilder &b, tf::DataFormatVecPermuteOp op) {
  Tensor x = b.get(op.getX());
  std::string from = op.getSrcFormat().str(), to = op.getDstFormat().str();
  if (x.rank() != 1)
    b.requireSameShape(x.shape(), {x.rank() ? x.dim(0) : 0, 2}, "shape ",
                       x.shape(),
                       " is neither that of a vector nor that of pairs");
  int64_t count = b.constant(x.dim(0), "the number of axes");
  if (count + 2 == std::ssize(from))
    for (std::string *format : {&from, &to})
      std::erase_if(*format, [](char letter) {
        return !StringRef("DHW").contains(letter);
      });
  if (count != std::ssize(from))
    b.fail("shape ", x.shape(), " does not suit the format ",
           op.getSrcFormat());
  return b.gather(x, positionsOf(b, to, from, b.builder.getI64Type()), 0, 0);
}

} // namespace

void addLayoutLowerings(Lowerings &lowerings) {
  lowerings.add<tf::TransposeOp, tf::ConjugateTransposeOp>(lowerTranspose);
  lowerings.add<tf::TileOp>(lowerTile);
  lowerings.add<tf::ReverseOp>(lowerReverse);
  lowerings.add<tf::ReverseV2Op>(lowerReverseV2);
  lowerings.add<tf::ReverseSequenceOp>(lowerReverseSequence);
  lowerings.add<tf::RollOp>(lowerRoll);
  lowerings.add<tf::ConcatOp>([](TensorBuilder &b, tf::ConcatOp op) {
    return concat(b, op.getValues(), op.getConcatDim());
  });
  lowerings.add<tf::ConcatV2Op>([](TensorBuilder &b, tf::ConcatV2Op op) {
    return concat(b, op.getValues(), op.getAxis());
  });
  lowerings.add<tf::ParallelConcatOp>(lowerParallelConcat);
  lowerings.add<tf::ConcatOffsetOp>(lowerConcatOffset);
  lowerings.add<tf::PackOp>(lowerPack);
  lowerings.add<tf::DataFormatDimMapOp>(lowerDimMap);
  lowerings.add<tf::DataFormatVecPermuteOp>(lowerVecPermute);
}

} // namespace kiln::lowering
