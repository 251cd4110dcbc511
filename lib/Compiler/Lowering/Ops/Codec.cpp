#include "dialects/tf/CodecOps.h"
#include "dialects/tf/CoreOps.h"
#include "dialects/tf/ShapeOps.h"
#include "lib/Compiler/Lowering/Shared/AnyRank.h"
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

/// The graph often shows the rank, or has no use for it.
Lowered lowerParseTensor(TensorBuilder &b, tf::ParseTensorOp op) {
  Tensor serialized = b.get(op.getSerialized(), 0, "the input");
  std::optional<int64_t> rank = ensuredRank(op);
  if (auto source = skipIdentities(op.getSerialized())
                        .getDefiningOp<tf::SerializeTensorOp>())
    rank = b.get(source.getTensor()).rank();
  bool flattens = !rank && isOnlyReshaped(op);
  UnrankedHostResult result{.dtype = dtypeOf(op)};
  if (rank || flattens)
    result.shape = Dims(rank.value_or(1), kUnknownSize);
  return callHostInAnyRank(b, "ParseTensor", serialized, result,
                           {{"flatten", b.builder.getBoolAttr(flattens)}})[0];
}

Tensors lowerDecodeWav(TensorBuilder &b, tf::DecodeWavOp op) {
  auto wanted = [&](int64_t count) {
    if (count < -1)
      b.fail("it cannot give ", count, " samples or channels");
    return count;
  };
  return callNamesake(
      b, op, b.get(op.getContents(), 0, "contents"),
      {{wanted(op.getDesiredSamples()), wanted(op.getDesiredChannels())}, {}});
}

template <typename Op> Dims imageShapeOf(TensorBuilder &b, Op op) {
  b.get(op.getContents(), 0, "contents");
  int64_t channels = op.getChannels();
  if (channels < 0 || channels == 2 || channels > 4)
    b.fail("channels must be 0, 1, 3 or 4, not ", channels);
  return {kUnknownSize, kUnknownSize, channels ? channels : kUnknownSize};
}

/// The call gives frames, and the rank that the op gives them.
Lowered lowerDecodeImage(TensorBuilder &b, tf::DecodeImageOp op) {
  Dims shape = imageShapeOf(b, op);
  if (!op.getExpandAnimations() || (shape[2] != kUnknownSize && shape[2] != 3))
    return callNamesake(b, op, shape)[0];
  shape.insert(shape.begin(), kUnknownSize);
  Tensors results =
      b.callHost("DecodeFrames", b.get(op.getContents()),
                 {{shape, dtypeOf(op)}, {{}, b.builder.getI64Type()}});
  return Compound{
      Compound::AnyRank,
      {Absent(), Absent(), Absent(), b.take(results[0], 0, 0), results[0]},
      b.toSize(b.dim(results[1], "the rank"))};
}

Tensors lowerEncodePng(TensorBuilder &b, tf::EncodePngOp op) {
  Tensor images = getWithMinRank(b, op.getImage(), 3, "the image");
  return callNamesake(b, op, replaceTail(images.shape(), 3, {}));
}

Tensors lowerEncodeJpeg(TensorBuilder &b, tf::EncodeJpegOp op) {
  return callNamesake(b, op, b.get(op.getImage(), 3, "the image"), Dims());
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
  lowerings.add<tf::DecodeWavOp>(lowerDecodeWav);
  lowerings.add<tf::EncodeWavOp>([](TensorBuilder &b, auto op) {
    b.get(op.getAudio(), 2, "the audio");
    return callNamesake(b, op, Dims());
  });
  lowerings.add<tf::DecodeImageOp>(lowerDecodeImage);
  lowerings.add<tf::DecodePngOp, tf::DecodeJpegOp, tf::DecodeBmpOp>(
      [](TensorBuilder &b, auto op) {
        return callNamesake(b, op, imageShapeOf(b, op));
      });
  lowerings.add<tf::DecodeGifOp>([](TensorBuilder &b, auto op) {
    return callNamesake(b, op, b.get(op.getContents(), 0, "contents"),
                        Dims{kUnknownSize, kUnknownSize, kUnknownSize, 3});
  });
  lowerings.add<tf::EncodePngOp>(lowerEncodePng);
  lowerings.add<tf::EncodeJpegOp>(lowerEncodeJpeg);
}

} // namespace kiln::lowering
