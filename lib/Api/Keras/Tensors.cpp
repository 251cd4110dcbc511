#include "lib/Api/Keras/Tensors.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace kiln::keras {

Output cast(const Output &x, DType dtype) {
  return x.dtype() == dtype ? x : Ops(x).Cast(x, dtype);
}

Output widened(const Output &x) {
  return x.dtype() == DType::Float64 ? x : cast(x, DType::Float32);
}

Output scalarLike(const Output &x, double number) {
  return cast(Ops(x).constant(number), *x.dtype());
}

Shape knownSizes(const Output &x) {
  PartialShape shape = x.shape();
  if (!shape.sizes())
    throw Error(Code::InvalidArgument,
                "the rank of its input is unknown; an earlier layer may have "
                "been given the wrong shape");
  return *shape.sizes();
}

int64_t rankOf(const Output &x) { return std::ssize(knownSizes(x)); }

void expectRank(const Output &x, int64_t rank) {
  if (rankOf(x) != rank)
    throw Error(Code::InvalidArgument, "it needs a tensor of rank " +
                                           std::to_string(rank) + ", not " +
                                           toString(x.shape()));
}

int64_t axisOf(const Output &x, int64_t axis) {
  int64_t rank = rankOf(x);
  if (axis < -rank || axis >= rank)
    throw Error(Code::InvalidArgument, "there is no axis " +
                                           std::to_string(axis) + " in " +
                                           toString(x.shape()));
  return axis < 0 ? axis + rank : axis;
}

Shape axesOf(const Output &x, Shape axes) {
  for (int64_t &axis : axes)
    axis = axisOf(x, axis);
  llvm::sort(axes);
  return axes;
}

int64_t knownSize(const Output &x, int64_t axis) {
  int64_t size = knownSizes(x)[axisOf(x, axis)];
  if (size < 0)
    throw Error(Code::InvalidArgument, "it needs the size of axis " +
                                           std::to_string(axis) + " of " +
                                           toString(x.shape()));
  return size;
}

Output size(const Output &like, int64_t number) {
  return Operand(number).toOutput(Ops(like), DType::Int32);
}

Outputs sizesOf(const Output &x) {
  Outputs sizes;
  for (auto [axis, known] : llvm::enumerate(knownSizes(x)))
    sizes.push_back(known < 0 ? Ops(x).Shape(x)[axis] : size(x, known));
  return sizes;
}

Output reshape(const Output &x, const Outputs &sizes) {
  Ops ops(x);
  return sizes.empty() ? ops.Reshape(x, Shape())
                       : ops.Reshape(x, ops.Pack(sizes));
}

Output moveAxis(const Output &x, int64_t from, int64_t to) {
  from = axisOf(x, from), to = axisOf(x, to);
  if (from == to)
    return x;
  Shape order(rankOf(x));
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return Ops(x).Transpose(x, order);
}

Output sliceAlong(const Output &x, int64_t axis, const Range &range) {
  std::vector<Subscript> subscripts(axisOf(x, axis), Range());
  subscripts.emplace_back(range);
  return slice(x, subscripts);
}

Output repeat(const Output &x, int64_t times, int64_t axis) {
  if (times == 1)
    return x;
  Ops ops(x);
  axis = axisOf(x, axis);
  Outputs sizes = sizesOf(x);
  sizes[axis] = sizes[axis] * times;
  Shape multiples(sizes.size() + 1, 1);
  multiples[axis + 1] = times;
  return reshape(ops.Tile(ops.ExpandDims(x, axis + 1), multiples), sizes);
}

Output along(const Output &weight, const Output &x, const Shape &axes) {
  Shape sizes(rankOf(x), 1), sorted = axesOf(x, axes);
  if (sorted == Shape{rankOf(x) - 1})
    return weight;
  for (int64_t axis : sorted)
    sizes[axis] = knownSize(x, axis);
  return Ops(x).Reshape(weight, sizes);
}

Output spread(Output mask, const Output &x) {
  for (int64_t missing = rankOf(x) - rankOf(mask); missing > 0; --missing)
    mask = Ops(x).ExpandDims(mask, -1);
  return cast(mask, DType::Bool);
}

Output where(const Output &mask, const Output &x, double otherwise) {
  return Ops(x).SelectV2(cast(mask, DType::Bool), x, scalarLike(x, otherwise));
}

Output softmax(const Output &x, const Shape &axes) {
  Ops ops(x);
  if (axesOf(x, axes) == Shape{rankOf(x) - 1})
    return ops.Softmax(x);
  Output powers =
      ops.Exp(x - ops.StopGradient(ops.Max(x, axes, {.keep_dims = true})));
  return powers / ops.Sum(powers, axes, {.keep_dims = true});
}

Output l2Normalize(const Output &x, const Shape &axes, double epsilon) {
  Ops ops(x);
  Output squares = ops.Sum(ops.Square(x), axes, {.keep_dims = true});
  return x * ops.Rsqrt(ops.Maximum(squares, scalarLike(x, epsilon)));
}

Output dropout(const Output &x, double rate, const Outputs &noise) {
  if (rate == 0)
    return x;
  Ops ops(x);
  Output kept = ops.RandomUniform(ops.Pack(noise), DType::Float32) >= rate;
  return where(kept, x * (rate < 1 ? 1 / (1 - rate) : 0), 0);
}

Output resize(const Output &images, const Output &size,
              const std::string &method, bool antialias) {
  Ops ops(images);
  if (method == "nearest")
    return ops.ResizeNearestNeighbor(images, size,
                                     {.half_pixel_centers = true});
  if (method == "area")
    return ops.ResizeArea(images, size);
  if (method == "bilinear" && !antialias)
    return ops.ResizeBilinear(images, size, {.half_pixel_centers = true});
  if (method == "bicubic" && !antialias)
    return ops.ResizeBicubic(images, size, {.half_pixel_centers = true});
  std::string kernel = method == "bilinear"  ? "triangle"
                       : method == "bicubic" ? "keyscubic"
                                             : method;
  Output scale = widened(size) / widened(ops.Shape(images)[Range{1, 3}]);
  return ops.ScaleAndTranslate(images, size, scale, {0.0, 0.0},
                               {.kernel_type = kernel, .antialias = antialias});
}

} // namespace kiln::keras
