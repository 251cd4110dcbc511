#include "dialects/tf/BoxOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Images.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// The scalar operand at `index` in float32, or `absent` if the op has none.
Tensor setting(TensorBuilder &b, Operation *op, unsigned index, StringRef role,
               double absent = 0) {
  Type f32 = b.builder.getF32Type();
  return index < op->getNumOperands()
             ? b.cast(b.get(op->getOperand(index), 0, role), f32)
             : b.full({}, f32, absent);
}

/// The indices of the picked boxes, their scores, and how many there are.
template <typename Op>
std::array<Tensor, 3> suppress(TensorBuilder &b, Op op, StringRef callee) {
  Type f32 = b.builder.getF32Type(), i32 = b.builder.getI32Type();
  double overlap = 0;
  if constexpr (requires { op.getIouThresholdAttr(); })
    overlap = op.getIouThreshold().convertToDouble();
  Tensor limit = b.get(op.getMaxOutputSize(), 0, "max_output_size");
  auto picked = b.callHost(callee,
                           {b.cast(b.get(op->getOperand(0)), f32),
                            b.cast(b.get(op.getScores()), f32), limit,
                            setting(b, op, 3, "the overlap threshold", overlap),
                            setting(b, op, 4, "score_threshold",
                                    std::numeric_limits<float>::lowest()),
                            setting(b, op, 5, "soft_nms_sigma")},
                           {{{kUnknownSize}, i32}, {{kUnknownSize}, f32}});
  Dim count = picked[0].dim(0);
  picked[1] = b.cast(b.reshape(picked[1], {count}), dtypeOf(op.getScores()));
  if constexpr (requires { op.getPadToMaxOutputSize(); })
    if (op.getPadToMaxOutputSize())
      for (Dims size = b.sizes(limit); Tensor &each : picked)
        each = b.insert(b.full(size, each.dtype(), 0), each, Dim(0));
  return {picked[0], picked[1], b.fromDims({count}, {}, i32)};
}

SmallVector<Tensor> lowerCombined(TensorBuilder &b,
                                  tf::CombinedNonMaxSuppressionOp op) {
  Tensor scores = b.get(op.getScores(), 3, "the scores");
  auto positive = [&](Value value, StringRef role) {
    Dim size = b.sizes(b.get(value, 0, role)).front();
    b.require(size - 1, role, " must be positive");
    return size;
  };
  Dim perClass =
      positive(op.getMaxOutputSizePerClass(), "max_output_size_per_class");
  Dim total = positive(op.getMaxTotalSize(), "max_total_size");
  if (op.getPadPerClass())
    total = min(total, perClass * scores.dim(2));
  Type f32 = scores.dtype(), i32 = b.builder.getI32Type();
  const Dim &batch = scores.dim(0);
  return b.callHost(
      "CombinedNonMaxSuppression",
      {b.get(op.getBoxes()), scores, b.fromDims({perClass}, {}, i32),
       b.fromDims({total}, {}, i32), setting(b, op, 4, "iou_threshold"),
       setting(b, op, 5, "score_threshold")},
      {{{batch, total, 4}, f32},
       {{batch, total}, f32},
       {{batch, total}, f32},
       {{batch}, i32}});
}

/// TensorFlow's ten RGBA colours. In a grey image, all are white.
Tensor defaultColors(TensorBuilder &b, const Dim &channels) {
  constexpr std::array<float, 40> kColors{
      1,  1,  0, 1, 0,  0, 1, 1, 1, 0, 0,  1, 0, 1, 0, 1, .5, 0, .5, 1,
      .5, .5, 0, 1, .5, 0, 0, 1, 0, 0, .5, 1, 0, 1, 1, 1, 1,  0, 1,  1};
  Type f32 = b.builder.getF32Type();
  Tensor table = b.constant(DenseElementsAttr::get(
      RankedTensorType::get({10, 4}, f32), ArrayRef(kColors)));
  return b.map(table.shape(), f32, [&](Index i) {
    return table.padded(i, channels - 2, numberAttr(f32, 1));
  });
}

/// For each pixel, the last box whose outline crosses it, or a negative number.
Tensor findOutlines(TensorBuilder &b, const Tensor &boxes, const Dims &pixels) {
  Type i64 = b.builder.getI64Type();
  Tensor corners = b.map(boxes.shape(), i64, [&](Index i) {
    Dim size = pixels[1] + mod(i[2], 2) * (pixels[2] - pixels[1]);
    return boxes(i) * b.scalar(size - 1, boxes.dtype());
  });
  return b.map(pixels, i64, [&](Index i) {
    return b.reduce(Combiner::Max, {boxes.dim(1)}, [&](Index box) {
      auto edge = [&](int64_t n) { return corners({i[0], box[0], n}); };
      Scalar y = b.scalar(i[1], i64), x = b.scalar(i[2], i64);
      Scalar within =
          (y >= edge(0)) & (x >= edge(1)) & (y <= edge(2)) & (x <= edge(3));
      Scalar onEdge =
          (y == edge(0)) | (x == edge(1)) | (y == edge(2)) | (x == edge(3));
      return select(within & onEdge, b.scalar(box[0], i64), -1);
    });
  });
}

template <typename Op> Tensor lowerDraw(TensorBuilder &b, Op op) {
  Tensor images = b.get(op.getImages(), 4, "the images");
  Tensor boxes = b.get(op.getBoxes(), 3, "the boxes");
  b.requireSameShape({boxes.dim(0), boxes.dim(2)}, {images.dim(0), 4},
                     "boxes of shape ", boxes.shape(),
                     " do not suit images of shape ", images.shape());
  const Dim &channels = images.dim(3);
  b.require({channels - 1, 4 - channels, isNonZero(channels - 2) - 1},
            "the images must have 1, 3 or 4 channels, not ", channels);
  Tensor defaults = defaultColors(b, channels), given = defaults;
  if constexpr (requires { op.getColors(); }) {
    given = b.get(op.getColors(), 2, "the colors");
    b.require(given.dim(1) - channels, "colors of shape ", given.shape(),
              " have too few channels");
  }
  Tensor outlines =
      findOutlines(b, boxes, Dims(Index(images.shape()).drop_back()));
  return b.map(images.shape(), images.dtype(), [&](Index i) {
    Scalar found = outlines(i.drop_back());
    Dim box = b.indexFrom(maximum(found, 0));
    TypedAttr zero = numberAttr(given.dtype(), 0);
    Scalar color =
        given.padded({mod(box, given.dim(0)), i[3]}, given.dim(0) - 1, zero) +
        defaults.padded({mod(box, defaults.dim(0)), i[3]}, -given.dim(0), zero);
    Scalar pixel = images(i);
    return select(found >= 0, convert(color, pixel.dtype()), pixel);
  });
}

} // namespace

void addBoxLowerings(Lowerings &lowerings) {
  lowerings.add<tf::NonMaxSuppressionOp, tf::NonMaxSuppressionV2Op,
                tf::NonMaxSuppressionV3Op, tf::NonMaxSuppressionV5Op>(
      [](TensorBuilder &b, auto op) {
        return suppress(b, op, "NonMaxSuppression");
      });
  lowerings.add<tf::NonMaxSuppressionV4Op>([](TensorBuilder &b, auto op) {
    auto [indices, scores, count] = suppress(b, op, "NonMaxSuppression");
    return std::array{indices, count};
  });
  lowerings.add<tf::NonMaxSuppressionWithOverlapsOp>(
      [](TensorBuilder &b, auto op) {
        return suppress(b, op, "NonMaxSuppressionWithOverlaps");
      });
  lowerings.add<tf::CombinedNonMaxSuppressionOp>(lowerCombined);
  lowerings.add<tf::DrawBoundingBoxesOp, tf::DrawBoundingBoxesV2Op>(
      [](TensorBuilder &b, auto op) { return lowerDraw(b, op); });
}

} // namespace kiln::lowering
