#include "dialects/tf/TextOps.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

#include "llvm/Support/BLAKE3.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// The results are vectors. That at `rows` has `extra` more elements than the
/// first input, and the others have one for each token.
Tensors callOnTexts(TensorBuilder &b, Operation *op, size_t rows,
                    int64_t extra = 1) {
  SmallVector<Dims> shapes(op->getNumResults(), {kUnknownSize});
  shapes[rows] = {b.get(op->getOperand(0)).size() + extra};
  return callNamesake(b, op, shapes);
}

template <typename Op> void addTokenizer(Lowerings &lowerings, size_t rows) {
  lowerings.add<Op>([=](TensorBuilder &b, Operation *op) {
    return callOnTexts(b, op, rows);
  });
}

Tensors lowerFastBertNormalize(TensorBuilder &b, tf::FastBertNormalizeOp op) {
  Tensor texts = b.get(op.getInputValues(), 1, "the input");
  return callNamesake(b, op,
                      {texts.shape(), {kUnknownSize}, {texts.size() + 1}});
}

/// The call gives each segment's mask, and then each one's new row splits.
template <typename Op> Tensors lowerRoundRobin(TensorBuilder &b, Op op) {
  Tensors inputs{b.get(op.getMaxSequenceLength())}, values;
  SmallVector<HostResult> results;
  for (Value each : op.getInputValues()) {
    values.push_back(b.get(each, 1, "the values"));
    inputs.push_back(
        b.fromDims({values.back().size()}, {}, b.builder.getI64Type()));
    results.push_back({values.back().shape(), b.builder.getI1Type()});
  }
  for (Value each : op.getInputRowSplits()) {
    inputs.push_back(b.get(each, 1, "the row splits"));
    results.push_back({inputs.back().shape(), dtypeOf(each)});
  }
  Tensors trimmed = b.callHost("RoundRobin", inputs, results);
  if (isa<tf::RoundRobinTrimOp>(*op))
    for (auto [mask, all] : llvm::zip(trimmed, values))
      mask = b.gather(all, nonZeroOffsets(mask), 0, 0);
  return trimmed;
}

/// A model never changes, so its handle is a digest of it.
Tensors lowerSentencepiece(TensorBuilder &b, tf::SentencepieceOp op) {
  std::string name = llvm::toHex(
      llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(op.getModel())));
  return b.callHost("SentencepieceOp", {},
                    HostResult{{}, b.builder.getType<tf::StringType>()},
                    {{"name", b.builder.getStringAttr(name)}});
}

template <typename Op> Tensors lowerPieces(TensorBuilder &b, Op op) {
  SmallVector<Dims> shapes(op->getNumResults(), {kUnknownSize});
  if (!op.getReturnNbest())
    shapes[1] = {b.get(op.getInput()).size() + 1};
  return callNamesake(b, op, shapes);
}

/// The result has an element for each row.
Tensors lowerDetokenize(TensorBuilder &b, Operation *op) {
  Tensor splits =
      b.get(op->getOperand(isa<tf::SentencepieceDetokenizeOp>(op) ? 2 : 1));
  return callNamesake(b, op, Dims{max(splits.size() - 1, 0)});
}

} // namespace

void addTextLowerings(Lowerings &lowerings) {
  lowerings.add<tf::CaseFoldUTF8Op, tf::NormalizeUTF8Op>(
      lowerToElementwiseCall);
  lowerings.add<tf::FastBertNormalizeOp>(lowerFastBertNormalize);
  addTokenizer<tf::RegexSplitWithOffsetsOp>(lowerings, 3);
  addTokenizer<tf::WhitespaceTokenizeOp>(lowerings, 1);
  addTokenizer<tf::FastWordpieceTokenizeOp>(lowerings, 2);
  lowerings.add<tf::WordpieceTokenizeOp>([](TensorBuilder &b, auto op) {
    return callOnTexts(b, op, 1,
                       op.getOutputRowPartitionType() == "row_splits");
  });
  lowerings.add<tf::RoundRobinTrimOp, tf::RoundRobinMasksOp>(
      [](TensorBuilder &b, auto op) { return lowerRoundRobin(b, op); });
  lowerings.add<tf::SentencepieceOp>(lowerSentencepiece);
  lowerings
      .add<tf::SentencepieceTokenizeOp, tf::SentencepieceTokenizeWithOffsetsOp>(
          [](TensorBuilder &b, auto op) { return lowerPieces(b, op); });
  lowerings.add<tf::SentencepieceDetokenizeOp, tf::FastWordpieceDetokenizeOp>(
      lowerDetokenize);
  lowerings.add<tf::SentencepieceVocabSizeOp>(
      [](TensorBuilder &b, Operation *op) {
        return callNamesake(b, op, Dims());
      });
  lowerings.add<tf::SentencepieceIdToStringOp, tf::SentencepieceStringToIdOp>(
      [](TensorBuilder &b, auto op) {
        return callNamesake(b, op, Dims{b.get(op.getInput()).size()});
      });
}

} // namespace kiln::lowering
