#include "lib/Compiler/Lowering/Shared/Window.h"

using namespace mlir;

namespace kiln::lowering {

void Window::setFormat(StringRef format) {
  if (format == (rank() == 5 ? "NCDHW" : "NCHW") || format == "CHANNELS_FIRST")
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  else if (format != (rank() == 5 ? "NDHWC" : "NHWC") &&
           format != "CHANNELS_LAST")
    b.fail("'", format, "' is not a data format for rank ", rank());
}

void Window::checkPadding() const {
  if (explicitPaddings.size() != (padding == "EXPLICIT" ? 2 * rank() : 0) ||
      llvm::any_of(explicitPaddings, [](int64_t size) { return size < 0; }))
    b.fail("explicit_paddings does not suit padding ", padding);
  if (padding == "EXPLICIT")
    for (int64_t axis : {order.front(), order.back()})
      if (explicitPaddings[2 * axis] || explicitPaddings[2 * axis + 1])
        b.fail("the batch and channel dimensions cannot be padded");
}

Tensor Window::image(Value value, StringRef role) const {
  return image(b.get(value, rank(), role));
}

Dims Window::imageShape(const Dims &sizes) const {
  if (sizes.size() != order.size())
    b.fail("the input's shape must have ", rank(), " sizes, unlike ", sizes);
  return llvm::map_to_vector<4>(order,
                                [&](int64_t axis) { return sizes[axis]; });
}

Axes Window::perAxis(ArrayRef<int64_t> values, StringRef name) const {
  if (values.size() != order.size() || llvm::any_of(values, [](int64_t value) {
        return value < 1 || value > INT32_MAX;
      }))
    b.fail(name, " must have ", rank(), " positive values");
  return llvm::map_to_vector<4>(order,
                                [&](int64_t axis) { return values[axis]; });
}

Tensor Window::restoreFormat(const Tensor &result) const {
  Axes inverse(order.size());
  for (auto [i, axis] : llvm::enumerate(order))
    inverse[axis] = static_cast<int64_t>(i);
  return b.transpose(result, inverse);
}

void Window::addSlide(int64_t axis, Slide slide) {
  Dim span = slide.span(), total;
  if (padding == "SAME") {
    slide.outputSize = ceilDiv(slide.inputSize, slide.stride);
    // The padding is never negative, as in TensorFlow's oneDNN and 2-D kernels.
    // Its Eigen 3-D kernels crop instead where the stride exceeds the window.
    total =
        max((slide.outputSize - 1) * slide.stride + span - slide.inputSize, 0);
    slide.padBefore = floorDiv(total, 2);
  } else {
    if (padding == "EXPLICIT") {
      slide.padBefore = explicitPaddings[2 * order[axis]];
      total = slide.padBefore + explicitPaddings[2 * order[axis] + 1];
    }
    // TensorFlow rounds the output size towards zero before checking it.
    Dim room = slide.inputSize + total - span + slide.stride;
    b.require(room + slide.stride - 1, "a window of size ", span,
              " does not fit an input of size ", slide.inputSize);
    slide.outputSize =
        slide.stride == 1 ? room : floorDiv(max(room, 0), slide.stride);
  }
  slide.padded = total != 0;
  axes.push_back(slide);
}

void Window::slideAll(const Dims &shape, ArrayRef<int64_t> sizes,
                      ArrayRef<int64_t> strides) {
  Axes taps = perAxis(sizes, "ksize"), steps = perAxis(strides, "strides");
  for (auto [i, amount] : llvm::enumerate(explicitPaddings))
    if (amount >= sizes[i / 2])
      b.fail("a padding of ", amount, " must be less than its window's size, ",
             sizes[i / 2]);
  for (int64_t axis = 0; axis < rank(); ++axis)
    addSlide(
        axis,
        {.inputSize = shape[axis], .taps = taps[axis], .stride = steps[axis]});
}

void Window::slideSpatial(const Dims &shape, Index taps,
                          ArrayRef<int64_t> strides,
                          ArrayRef<int64_t> dilations) {
  Axes steps = perAxis(strides, "strides");
  Axes gaps =
      dilations.empty() ? Axes(rank(), 1) : perAxis(dilations, "dilations");
  for (const Axes &each : {steps, gaps})
    if (each.front() != 1 || each.back() != 1)
      b.fail("the batch and channel dimensions cannot be strided or dilated");
  for (int64_t axis = 1; axis < rank() - 1; ++axis)
    addSlide(axis, {.inputSize = shape[axis],
                    .taps = taps[axis - 1],
                    .stride = steps[axis],
                    .dilation = gaps[axis]});
}

Dims Window::outputSizes() const {
  return llvm::map_to_vector<4>(axes, std::mem_fn(&Slide::outputSize));
}

Dims Window::taps() const {
  return llvm::map_to_vector<4>(axes, std::mem_fn(&Slide::taps));
}

Dims Window::overlaps() const {
  return llvm::map_to_vector<4>(axes, [](const Slide &slide) {
    return slide.stride == 1 ? slide.taps : ceilDiv(slide.span(), slide.stride);
  });
}

Dims Window::bounds(Index output, Index tap) const {
  Dims conditions;
  for (auto [slide, o, t] : llvm::zip(axes, output, tap))
    if (Dim position = slide.position(o, t); slide.padded)
      conditions.append({position, slide.inputSize - 1 - position});
  return conditions;
}

Scalar Window::element(const Tensor &input, Index before, Index output,
                       Index tap, Index after, TypedAttr fill) const {
  Dims index(before);
  for (auto [slide, o, t] : llvm::zip(axes, output, tap))
    index.push_back(slide.position(o, t));
  llvm::append_range(index, after);
  return input.padded(index, bounds(output, tap), fill);
}

Cover Window::cover(Index position, Index which) const {
  Cover cover;
  for (auto [slide, i, n] : llvm::zip(axes, position, which)) {
    Dim padded = i + slide.padBefore;
    Dim back = slide.stride == 1 ? n * slide.dilation : n;
    Dim output = floorDiv(padded, slide.stride) - back;
    Dim offset = mod(padded, slide.stride) + back * slide.stride;
    cover.output.push_back(output);
    cover.tap.push_back(slide.stride == 1 ? n
                                          : floorDiv(offset, slide.dilation));
    cover.conditions.append({output, slide.outputSize - 1 - output});
    if (slide.stride != 1)
      cover.conditions.append(
          {slide.span() - 1 - offset, -mod(offset, slide.dilation)});
  }
  llvm::erase_if(cover.conditions, isNonNegative);
  return cover;
}

TypedAttr lowestFinite(TensorBuilder &b, Type dtype) {
  auto real = dyn_cast<FloatType>(dtype);
  if (!real)
    return b.identity(Combiner::Max, dtype);
  return FloatAttr::get(
      real, APFloat::getLargest(real.getFloatSemantics(), /*Negative=*/true));
}

Scalar atLeast(const Scalar &x, TypedAttr lowest, Type dtype) {
  Scalar least = convert(
      {x.builder(), arith::ConstantOp::create(x.builder(), lowest), dtype},
      x.dtype());
  return select(x > least, x, least);
}

} // namespace kiln::lowering
