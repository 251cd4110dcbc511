#include "dialects/tf/CodecOps.h"
#include "dialects/tf/CoreOps.h"
#include "dialects/tf/ShapeOps.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Tensors lowerDecodeRaw(TensorBuilder &b, tf::DecodeRawOp op) {
  return callNamesake(
      b, op, replaceTail(b.get(op.getBytes()).shape(), 0, Dim(kUnknownSize)));
}

/// The rank that an `EnsureShape` requires of `value`, if any does.
std::optional<int64_t> ensuredRank(Value value) {
  for (Operation *user : value.getUsers())
    if (auto ensure = dyn_cast<tf::EnsureShapeOp>(user);
        ensure && ensure.getShape().hasRank())
      return ensure.getShape().getRank();
  return std::nullopt;
}

bool isOnlyReshaped(Value value) {
  return llvm::all_of(value.getUses(), [](OpOperand &use) {
    return isa<tf::ReshapeOp>(use.getOwner()) && use.getOperandNumber() == 0;
  });
}

/// Ranks are static, so the graph has to show this one or have no use for it.
Tensor lowerParseTensor(TensorBuilder &b, tf::ParseTensorOp op) {
  Tensor serialized = b.get(op.getSerialized(), 0, "the input");
  std::optional<int64_t> rank = ensuredRank(op);
  if (auto source = skipIdentities(op.getSerialized())
                        .getDefiningOp<tf::SerializeTensorOp>())
    rank = b.get(source.getTensor()).rank();
  if (!rank && !isOnlyReshaped(op))
    b.unsupported("the rank of its result is unknown; pass the result to "
                  "tf.ensure_shape or tf.reshape");
  HostResult result{Dims(rank.value_or(1), kUnknownSize), dtypeOf(op)};
  NamedAttribute flatten("flatten", b.builder.getBoolAttr(!rank));
  return b.callHost("ParseTensor", serialized, result, flatten).front();
}

Dims denseFeatureShape(TensorBuilder &b, Dims shape, Attribute declared) {
  auto type = dyn_cast<RankedTensorType>(cast<TypeAttr>(declared).getValue());
  if (!type)
    b.fail("a dense feature must have a known rank");
  for (auto [axis, size] : llvm::enumerate(type.getShape())) {
    if (size < 0 && axis > 0)
      b.fail("only the first size of a dense feature may be unknown");
    shape.push_back(size < 0 ? kUnknownSize : size);
  }
  return shape;
}

/// The shapes of the sparse and dense results.
template <typename Op>
SmallVector<Dims> featureShapes(TensorBuilder &b, Op op, const Dims &batch,
                                const Dim &sparseKeys, const Dim &denseKeys) {
  auto requireCount = [&](const Dim &keys, StringRef kind, size_t count,
                          StringRef what) {
    b.requireEqual(keys, count, "it has ", keys, " ", kind, " keys, but ",
                   count, " ", what);
  };
  requireCount(sparseKeys, "sparse", op.getSparseIndices().size(),
               "sparse indices");
  requireCount(sparseKeys, "sparse", op.getSparseValues().size(),
               "sparse types");
  requireCount(sparseKeys, "sparse", op.getSparseShapes().size(),
               "sparse shapes");
  requireCount(denseKeys, "dense", op.getDenseValues().size(), "dense types");
  requireCount(denseKeys, "dense", op.getDenseShapes().size(), "dense shapes");
  SmallVector<Dims> shapes;
  for (const Dims &part : sparseShapes(std::ssize(batch) + 1))
    shapes.append(op.getSparseValues().size(), part);
  for (Attribute declared : op.getDenseShapes())
    shapes.push_back(denseFeatureShape(b, batch, declared));
  return shapes;
}

Tensors lowerParseExample(TensorBuilder &b, tf::ParseExampleOp op) {
  Dims batch = b.get(op.getSerialized(), 1, "serialized").shape();
  return callNamesake(b, op,
                      featureShapes(b, op, batch, op.getSparseKeys().size(),
                                    op.getDenseKeys().size()));
}

Tensors lowerParseSingleExample(TensorBuilder &b, tf::ParseSingleExampleOp op) {
  Dims batch = b.get(op.getSerialized(), 0, "serialized").shape();
  return callNamesake(b, op,
                      featureShapes(b, op, batch, op.getSparseKeys().size(),
                                    op.getDenseKeys().size()));
}

Tensors lowerParseExampleV2(TensorBuilder &b, tf::ParseExampleV2Op op) {
  Tensor serialized = b.get(op.getSerialized());
  if (serialized.rank() > 1)
    b.fail("serialized must be a scalar or a vector, not of shape ",
           serialized.shape());
  SmallVector<Dims> shapes =
      featureShapes(b, op, serialized.shape(), b.get(op.getSparseKeys()).size(),
                    b.get(op.getDenseKeys()).size());
  Dim keys = b.get(op.getRaggedKeys()).size();
  for (size_t count :
       {op.getRaggedValues().size(), op.getRaggedRowSplits().size()})
    b.requireEqual(keys, count, "it has ", keys, " ragged keys, but ", count,
                   " ragged types");
  shapes.append(op.getRaggedValues().size(), Dims{kUnknownSize});
  shapes.append(op.getRaggedValues().size(),
                Dims{serialized.rank() ? serialized.size() + 1 : 0});
  return callNamesake(b, op, shapes);
}

template <typename Op> Tensors lowerDecodeImage(TensorBuilder &b, Op op) {
  b.get(op.getContents(), 0, "contents");
  int64_t channels = op.getChannels();
  if (channels < 0 || channels == 2 || channels > 4)
    b.fail("channels must be 0, 1, 3 or 4, not ", channels);
  return callNamesake(
      b, op,
      Dims{kUnknownSize, kUnknownSize, channels ? channels : kUnknownSize});
}

Tensors lowerEncodePng(TensorBuilder &b, tf::EncodePngOp op) {
  Tensor images = getWithMinRank(b, op.getImage(), 3, "the image");
  return callNamesake(b, op, replaceTail(images.shape(), 3, {}));
}

Tensors lowerEncodeJpeg(TensorBuilder &b, tf::EncodeJpegOp op) {
  return callNamesake(b, op, b.get(op.getImage(), 3, "the image"), Dims());
}

Tensors lowerCTCGreedyDecoder(TensorBuilder &b, tf::CTCGreedyDecoderOp op) {
  Tensor logits = b.get(op.getInputs(), 3, "inputs");
  Tensor lengths = b.get(op.getSequenceLength(), 1, "sequence_length");
  Dim batch =
      b.requireEqual(logits.dim(1), lengths.dim(0), "there are ", logits.dim(1),
                     " sequences, but ", lengths.dim(0), " lengths");
  SmallVector<Dims> shapes = sparseShapes(2);
  shapes.push_back({batch, 1});
  return callNamesake(b, op, shapes);
}

} // namespace

void addCodecLowerings(Lowerings &lowerings) {
  lowerings.add<tf::EncodeBase64Op, tf::DecodeBase64Op, tf::DecodeCSVOp>(
      lowerToElementwiseCall);
  lowerings.add<tf::DecodeRawOp>(lowerDecodeRaw);
  lowerings.add<tf::SerializeTensorOp>([](TensorBuilder &b, Operation *op) {
    return callNamesake(b, op, Dims());
  });
  lowerings.add<tf::ParseTensorOp>(lowerParseTensor);
  lowerings.add<tf::ParseExampleOp>(lowerParseExample);
  lowerings.add<tf::ParseExampleV2Op>(lowerParseExampleV2);
  lowerings.add<tf::ParseSingleExampleOp>(lowerParseSingleExample);
  lowerings.add<tf::DecodeImageOp, tf::DecodePngOp, tf::DecodeJpegOp,
                tf::DecodeBmpOp>(
      [](TensorBuilder &b, auto op) { return lowerDecodeImage(b, op); });
  lowerings.add<tf::EncodePngOp>(lowerEncodePng);
  lowerings.add<tf::EncodeJpegOp>(lowerEncodeJpeg);
  lowerings.add<tf::CTCGreedyDecoderOp>(lowerCTCGreedyDecoder);
}

} // namespace kiln::lowering
