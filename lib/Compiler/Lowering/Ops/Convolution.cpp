// A convolution and both its gradients are contractions. They see the filter as
// [taps..., channels in a group, groups, outputs of a group].

#include "dialects/tf/WindowOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Window.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

class Convolution {
public:
  template <typename Op>
  Convolution(TensorBuilder &b, Op op, const Window &unslid,
              const Dims &imageShape, const Dims &filterShape)
      : b(b), window(unslid), imageShape(imageShape),
        isDepthwise(isa<tf::DepthwiseConv2dNativeOp,
                        tf::DepthwiseConv2dNativeBackpropInputOp,
                        tf::DepthwiseConv2dNativeBackpropFilterOp>(*op)) {
    if (isDepthwise)
      groupEachChannel(filterShape.end()[-2], filterShape.back());
    else
      groupChannels(filterShape);
    window.slideSpatial(imageShape, filterShape, op.getStrides(),
                        op.getDilations());
  }

  Tensor apply(const Tensor &image, const Tensor &filter) const;
  Tensor inputGradient(const Tensor &filter, const Tensor &gradient) const;
  /// The result has the grouped shape.
  Tensor filterGradient(const Tensor &image, const Tensor &gradient) const;

  Dim depth = 1, groups, outputs;

private:
  void groupEachChannel(const Dim &channels, const Dim &multiplier);
  void groupChannels(const Dims &filterShape);
  Dims filterShape() const {
    return chain({window.taps(), {depth, groups, outputs}});
  }
  Dims outputShape(Index channels) const {
    return chain({imageShape[0], window.outputSizes(), channels});
  }
  Tensor groupGradient(const Tensor &gradient) const;
  Scalar backTerm(const Tensor &dy, Index index, ArrayRef<Dim> conditions,
                  const Scalar &weight) const;
  bool hasUnevenRemainders() const;
  Tensor inputGradientByRemainder(const Tensor &weights,
                                  const Tensor &dy) const;

  TensorBuilder &b;
  Window window;
  Dims imageShape;
  bool isDepthwise;
};

void Convolution::groupEachChannel(const Dim &channels, const Dim &multiplier) {
  b.requireEqual(imageShape.back(), channels, "the input has ",
                 imageShape.back(), " channels, but the filter has ", channels);
  groups = channels;
  // The usual multiplier is one, and then the vectors run along the channels.
  bool isOne = b.symbols.specialize(isNonZero(multiplier - 1)) == 0;
  outputs = isOne ? 1 : multiplier;
}

void Convolution::groupChannels(const Dims &filterShape) {
  const Dim &channels = imageShape.back(), &allOutputs = filterShape.back();
  b.require(product(filterShape) - 1, "the filter cannot be empty");
  depth = filterShape.end()[-2];
  groups = b.symbols.specialize(floorDiv(channels, depth));
  b.requireEqual(groups * depth, channels, "the input has ", channels,
                 " channels, which the filter's ", depth, " do not divide");
  b.require(groups - 1, "the input has no channels");
  outputs = floorDiv(allOutputs, groups);
  b.requireEqual(outputs * groups, allOutputs, "the filter's ", allOutputs,
                 " outputs cannot make ", groups, " groups");
}

Tensor Convolution::groupGradient(const Tensor &gradient) const {
  Dims expected = outputShape(groups * outputs);
  b.requireSameShape(gradient.shape(), expected, "out_backprop has shape ",
                     gradient.shape(), ", but the convolution gives ",
                     expected);
  return b.reshape(gradient, outputShape({groups, outputs}));
}

Tensor Convolution::apply(const Tensor &image, const Tensor &filter) const {
  Tensor weights = b.reshape(filter, filterShape());
  Type dtype = image.dtype();
  Tensor grouped = b.map(outputShape({groups, outputs}), dtype, [&](Index i) {
    return b.reduce(
        Combiner::Sum, chain({window.taps(), depth}), [&](Index tap) {
          Scalar x = window.element(image, i[0], i.drop_front(), tap,
                                    i.end()[-2] * depth + tap.back(),
                                    numberAttr(dtype, 0));
          return x * weights(chain({tap, i.take_back(2)}));
        });
  });
  return window.restoreFormat(
      b.reshape(grouped, outputShape(groups * outputs)));
}

/// A term of the input's gradient. Where a condition is negative, TensorFlow's
/// depthwise kernel multiplies the weight by zero and its others leave it out,
/// which differs if the weight is not finite.
Scalar Convolution::backTerm(const Tensor &dy, Index index,
                             ArrayRef<Dim> conditions,
                             const Scalar &weight) const {
  Scalar term =
      dy.padded(index, conditions, numberAttr(dy.dtype(), 0)) * weight;
  if (isDepthwise || !term.isFloat())
    return term;
  std::optional<Scalar> isInside;
  for (const Dim &condition : conditions)
    if (!isNonNegative(condition)) {
      Scalar holds = b.scalar(condition, b.builder.getI64Type()) >= 0;
      isInside = isInside ? *isInside & holds : holds;
    }
  if (!isInside)
    return term;
  term = select(*isInside, term, 0);
  if (auto mask = term.value().getDefiningOp<arith::SelectOp>())
    mask->setAttr(transforms::kMaskAttr, b.builder.getUnitAttr());
  return term;
}

/// Whether there are a few remainders of a position by the strides, and they
/// are known to meet different numbers of taps.
bool Convolution::hasUnevenRemainders() const {
  constexpr int64_t kMaxRemainders = 9;
  Dim remainders = 1;
  bool isUneven = false;
  for (const Slide &slide : window.slides()) {
    if (!slide.taps.isConstant() || !slide.padBefore.isConstant() ||
        slide.dilation != 1)
      return false;
    remainders *= slide.stride;
    isUneven |= slide.taps.constant() % slide.stride != 0;
  }
  return isUneven && remainders.constant() <= kMaxRemainders;
}

/// A contraction for each remainder, over just the taps that it meets.
Tensor Convolution::inputGradientByRemainder(const Tensor &weights,
                                             const Tensor &dy) const {
  ArrayRef<Slide> slides = window.slides();
  Dims strides = llvm::map_to_vector<4>(
      slides, [](const Slide &each) { return Dim(each.stride); });
  Tensor dx = b.empty(chain({Index(imageShape).drop_back(), {groups, depth}}),
                      dy.dtype());
  for (int64_t number : llvm::seq(product(strides).constant())) {
    Dims remainders = delinearize(number, strides), counts, firstTaps, numTaps;
    for (auto [slide, remainder] : llvm::zip(slides, remainders)) {
      counts.push_back(ceilDiv(slide.inputSize - remainder, slide.stride));
      firstTaps.push_back(mod(remainder + slide.padBefore, slide.stride));
      numTaps.push_back(ceilDiv(slide.taps - firstTaps.back(), slide.stride));
    }
    dx = b.scatter(
        dx, chain({imageShape[0], counts, {groups, depth}}), [&](Index i) {
          Dims position(i);
          for (auto [axis, slide] : llvm::enumerate(slides))
            position[axis + 1] = i[axis + 1] * slide.stride + remainders[axis];
          if (product(numTaps) == 0)
            return Update{position, b.number(0, dy.dtype())};
          const Dim &group = i.end()[-2];
          return Update{
              position,
              b.reduce(Combiner::Sum, chain({numTaps, outputs}), [&](Index j) {
                Dims output, tap, conditions;
                for (auto [axis, slide] : llvm::enumerate(slides)) {
                  tap.push_back(firstTaps[axis] + j[axis] * slide.stride);
                  output.push_back(floorDiv(position[axis + 1] +
                                                slide.padBefore - tap.back(),
                                            slide.stride));
                  conditions.append(
                      {output.back(), slide.outputSize - 1 - output.back()});
                }
                return backTerm(
                    dy, chain({i[0], output, {group, j.back()}}), conditions,
                    weights(chain({tap, {i.back(), group, j.back()}})));
              })};
        });
  }
  return window.restoreFormat(b.reshape(dx, imageShape));
}

/// Each spatial axis is split by its stride. The positions of one remainder
/// meet the same taps, so a tile of them shares its weights, and no work goes
/// to the taps that the stride skips.
Tensor Convolution::inputGradient(const Tensor &filter,
                                  const Tensor &gradient) const {
  Tensor weights = b.reshape(filter, filterShape());
  Tensor dy = groupGradient(gradient);
  if (hasUnevenRemainders())
    return inputGradientByRemainder(weights, dy);
  Dims split{imageShape[0]}, whole = split;
  for (const Slide &slide : window.slides()) {
    Dim steps = ceilDiv(slide.inputSize, slide.stride);
    split.append({steps, slide.stride});
    whole.push_back(steps * slide.stride);
  }
  split.append({groups, depth});
  whole.push_back(groups * depth);

  Tensor dx = b.map(split, dy.dtype(), [&](Index i) {
    Dims position;
    for (auto [axis, slide] : llvm::enumerate(window.slides()))
      position.push_back(i[2 * axis + 1] * slide.stride + i[2 * axis + 2]);
    const Dim &group = i.end()[-2];
    return b.reduce(
        Combiner::Sum, chain({window.overlaps(), outputs}), [&](Index j) {
          auto [output, tap, conditions] = window.cover(position, j);
          for (auto [each, slide] : llvm::zip(tap, window.slides()))
            each = min(each, slide.taps - 1);
          return backTerm(dy, chain({i[0], output, {group, j.back()}}),
                          conditions,
                          weights(chain({tap, {i.back(), group, j.back()}})));
        });
  });
  return window.restoreFormat(
      b.slice(b.reshape(dx, whole), Dims(whole.size()), imageShape));
}

/// How many parts to cut the batch into: the fewest that each fit a core's
/// cache, as long as their sums stay small beside the gradient.
int64_t countParts(const Dim &batch, const Dim &elements, const Dim &weights) {
  constexpr int64_t kElementsInCache = 96 << 10, kMinShrinkage = 4;
  if (!batch.isConstant() || !elements.isConstant() || !weights.isConstant())
    return 1;
  int64_t most =
      std::min(batch.constant(), elements.constant() / kMinShrinkage /
                                     std::max<int64_t>(weights.constant(), 1));
  int64_t parts = 1;
  for (int64_t count = 2;
       count <= most && elements.constant() / parts > kElementsInCache; ++count)
    if (batch.constant() % count == 0)
      parts = count;
  return parts;
}

/// Every tile of the filter reads the whole batch, so that is summed in parts.
Tensor Convolution::filterGradient(const Tensor &image,
                                   const Tensor &gradient) const {
  Tensor dy = groupGradient(gradient);
  int64_t parts = countParts(imageShape[0], dy.size() + image.size(),
                             product(filterShape()));
  Dims places = outputShape({});
  places[0] = floorDiv(places[0], parts);
  Tensor sums =
      b.map(chain({Dim(parts), filterShape()}),
            parts == 1 ? dy.dtype() : computeTypeOf(dy.dtype()), [&](Index i) {
              return b.reduce(Combiner::Sum, places, [&](Index j) {
                Dim example = i[0] * places[0] + j[0];
                Scalar x = window.element(image, example, j.drop_front(),
                                          i.drop_front(),
                                          i.end()[-2] * depth + i.end()[-3],
                                          numberAttr(dy.dtype(), 0));
                return x * dy(chain({example, j.drop_front(), i.take_back(2)}));
              });
            });
  return parts == 1
             ? b.reshape(sums, filterShape())
             : b.cast(b.reduce(Combiner::Sum, sums, 0, DropDims), dy.dtype());
}

int64_t rankOf(Operation *op) {
  return isa<tf::Conv3DOp, tf::Conv3DBackpropInputV2Op,
             tf::Conv3DBackpropFilterV2Op>(op)
             ? 5
             : 4;
}

template <typename Op> Tensor lowerConvolution(TensorBuilder &b, Op op) {
  Window window(b, op, rankOf(op));
  Tensor image = window.image(op.getInput(), "the input");
  Tensor filter = b.get(op.getFilter(), window.rank(), "the filter");
  return Convolution(b, op, window, image.shape(), filter.shape())
      .apply(image, filter);
}

Tensor lowerConv(TensorBuilder &b, tf::ConvOp op) {
  Tensor input = b.get(op.getInput()), filter = b.get(op.getFilter());
  auto batchRank = static_cast<int64_t>(op.getBatchDims());
  if (filter.rank() < 3 || batchRank < 0 ||
      batchRank != input.rank() - filter.rank() + 1)
    b.fail("a filter of shape ", filter.shape(), " does not suit shape ",
           input.shape(), " with ", batchRank, " batch dimensions");
  Index batch = Index(input.shape()).take_front(batchRank);
  Window window(b, op, filter.rank());
  Tensor image = window.image(b.reshape(
      input,
      chain({product(batch), Index(input.shape()).drop_front(batchRank)})));
  Tensor y = Convolution(b, op, window, image.shape(), filter.shape())
                 .apply(image, filter);
  return b.reshape(y, chain({batch, Index(y.shape()).drop_front()}));
}

template <typename Op> Tensor lowerInputGradient(TensorBuilder &b, Op op) {
  Window window(b, op, rankOf(op));
  Tensor filter = b.get(op.getFilter(), window.rank(), "the filter");
  Tensor gradient = window.image(op.getOutBackprop(), "out_backprop");
  Dims sizes = b.sizes(b.get(op.getInputSizes(), 1, "input_sizes"));
  Dims shape = sizes.size() == 2 && isa<tf::Conv2DBackpropInputOp>(*op)
                   ? chain({gradient.dim(0), sizes, filter.dim(2)})
                   : window.imageShape(sizes);
  return Convolution(b, op, window, shape, filter.shape())
      .inputGradient(filter, gradient);
}

template <typename Op> Tensor lowerFilterGradient(TensorBuilder &b, Op op) {
  Window window(b, op, rankOf(op));
  Tensor image = window.image(op.getInput(), "the input");
  Tensor gradient = window.image(op.getOutBackprop(), "out_backprop");
  Dims shape = b.sizes(b.get(op.getFilterSizes(), 1, "filter_sizes"));
  if (std::ssize(shape) != window.rank())
    b.fail("the filter must have rank ", window.rank(), ", not shape ", shape);
  return b.reshape(Convolution(b, op, window, image.shape(), shape)
                       .filterGradient(image, gradient),
                   shape);
}

} // namespace

void addConvolutionLowerings(Lowerings &lowerings) {
  lowerings.add<tf::Conv2DOp, tf::Conv3DOp, tf::DepthwiseConv2dNativeOp>(
      [](TensorBuilder &b, auto op) { return lowerConvolution(b, op); });
  lowerings.add<tf::ConvOp>(lowerConv);
  lowerings.add<tf::Conv2DBackpropInputOp, tf::Conv3DBackpropInputV2Op,
                tf::DepthwiseConv2dNativeBackpropInputOp>(
      [](TensorBuilder &b, auto op) { return lowerInputGradient(b, op); });
  lowerings.add<tf::Conv2DBackpropFilterOp, tf::Conv3DBackpropFilterV2Op,
                tf::DepthwiseConv2dNativeBackpropFilterOp>(
      [](TensorBuilder &b, auto op) { return lowerFilterGradient(b, op); });
}

} // namespace kiln::lowering
