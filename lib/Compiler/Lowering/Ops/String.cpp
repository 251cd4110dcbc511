#include "dialects/tf/StringOps.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Tensors lowerSubstr(TensorBuilder &b, tf::SubstrOp op) {
  Tensors inputs = b.get(op->getOperands());
  Dims spans = b.requireSameShape(inputs[1].shape(), inputs[2].shape(),
                                  "pos has shape ", inputs[1].shape(),
                                  ", but len has shape ", inputs[2].shape());
  Dims shape = b.broadcastShapes(inputs[0].shape(), spans);
  for (Tensor &input : inputs)
    input = b.broadcast(input, shape);
  return callNamesake(b, op, inputs, shape);
}

Tensors lowerStringJoin(TensorBuilder &b, tf::StringJoinOp op) {
  Dims shape;
  for (const Tensor &input : b.get(op.getInputs()))
    if (shape.empty())
      shape = input.shape();
    else if (input.rank() > 0)
      shape = b.requireSameShape(shape, input.shape(), "shapes ", shape,
                                 " and ", input.shape(), " differ");
  return callNamesake(b, op, shape);
}

/// The call joins along one last axis, in which the first axis that is listed
/// varies fastest.
Tensor lowerReduceJoin(TensorBuilder &b, tf::ReduceJoinOp op) {
  Tensor input = b.get(op.getInputs());
  Axes joined;
  Dim count = 1;
  for (int64_t given :
       b.constants(b.get(op.getReductionIndices()), "the axes")) {
    int64_t axis = b.axis(given, input.rank());
    if (llvm::is_contained(joined, axis))
      b.fail("axis ", axis, " is given twice");
    joined.push_back(axis);
    count *= input.dim(axis);
  }
  Axes order;
  Dims shape;
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    if (!llvm::is_contained(joined, axis)) {
      order.push_back(axis);
      shape.push_back(input.dim(axis));
    } else if (op.getKeepDims()) {
      shape.push_back(1);
    }
  }
  llvm::append_range(order, llvm::reverse(joined));
  Tensor rows =
      b.reshape(b.transpose(input, order), replaceTail(shape, 0, count));
  return callNamesake(b, op, rows, shape).front();
}

Tensors lowerStringSplit(TensorBuilder &b, Operation *op) {
  b.get(op->getOperand(0), 1, "the input");
  return callNamesake(b, op, sparseShapes(2));
}

Tensors lowerStringNGrams(TensorBuilder &b, tf::StringNGramsOp op) {
  b.get(op.getData(), 1, "data");
  Tensor splits = b.get(op.getDataSplits(), 1, "data_splits");
  return callNamesake(b, op, {Dims{kUnknownSize}, splits.shape()});
}

Tensors lowerUnicodeDecode(TensorBuilder &b, Operation *op) {
  Dims splits{b.get(op->getOperand(0)).size() + 1}, characters{kUnknownSize};
  return callNamesake(b, op, {splits, characters, characters});
}

Tensors lowerUnicodeEncode(TensorBuilder &b, tf::UnicodeEncodeOp op) {
  b.get(op.getInputValues(), 1, "input_values");
  Dim rows = b.get(op.getInputSplits(), 1, "input_splits").dim(0) - 1;
  b.require(rows, "input_splits is empty");
  return callNamesake(b, op, Dims{b.toSize(rows)});
}

Tensors lowerFingerprint(TensorBuilder &b, tf::FingerprintOp op) {
  return callNamesake(
      b, op, Dims{getWithMinRank(b, op.getData(), 1, "data").dim(0), 8});
}

Lowered lowerPrint(TensorBuilder &b, tf::PrintOp op) {
  NamedAttribute counter("counter", b.builder.getStringAttr(privateName(op)));
  b.callHost("Print", b.get(op.getData()), {}, counter);
  return b.getAny(op.getInput());
}

} // namespace

void addStringLowerings(Lowerings &lowerings) {
  lowerings.add<tf::StringLengthOp, tf::StringLowerOp, tf::StringUpperOp,
                tf::StringStripOp, tf::RegexFullMatchOp,
                tf::StaticRegexFullMatchOp, tf::RegexReplaceOp,
                tf::StaticRegexReplaceOp, tf::StringToHashBucketOp,
                tf::StringToHashBucketFastOp, tf::StringToHashBucketStrongOp,
                tf::AsStringOp, tf::StringToNumberOp, tf::PrintV2Op>(
      lowerToElementwiseCall);
  lowerings.add<tf::SubstrOp>(lowerSubstr);
  lowerings.add<tf::StringJoinOp>(lowerStringJoin);
  lowerings.add<tf::ReduceJoinOp>(lowerReduceJoin);
  lowerings.add<tf::StringSplitOp, tf::StringSplitV2Op>(lowerStringSplit);
  lowerings.add<tf::StringNGramsOp>(lowerStringNGrams);
  lowerings.add<tf::UnicodeDecodeOp, tf::UnicodeDecodeWithOffsetsOp>(
      lowerUnicodeDecode);
  lowerings.add<tf::UnicodeEncodeOp>(lowerUnicodeEncode);
  lowerings.add<tf::FingerprintOp>(lowerFingerprint);
  lowerings.add<tf::PrintOp>(lowerPrint);
  lowerings.add<tf::StringFormatOp>([](TensorBuilder &b, Operation *op) {
    return callNamesake(b, op, Dims());
  });
}

} // namespace kiln::lowering
