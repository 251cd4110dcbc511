// Contractions, and the transforms and solvers that are host calls.

#include "lib/Compiler/Lowering/Shared/Einsum.h"
#include "lib/Compiler/Lowering/StableHlo/Slides.h"

using namespace mlir;

namespace kiln::lowering::hlo {
namespace {

Tensor lowerDot(const Node &n) {
  constexpr StringLiteral kLabels =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  n.expect(n.input(0).rank() + n.input(1).rank() <= kLabels.size());
  std::string left = kLabels.take_front(n.input(0).rank()).str(),
              right = kLabels.take_back(n.input(1).rank()).str(), result;
  Axes usedLeft, usedRight;
  for (std::string role : {"batching", "contracting"}) {
    Axes xs = n.axes("lhs_" + role + "_dimensions", std::ssize(left));
    Axes ys = n.axes("rhs_" + role + "_dimensions", std::ssize(right));
    n.expect(xs.size() == ys.size());
    for (auto [x, y] : llvm::zip(xs, ys)) {
      right[y] = left[x];
      if (role == "batching")
        result += left[x];
    }
    usedLeft.append(xs);
    usedRight.append(ys);
  }
  for (int64_t axis : otherAxes(std::ssize(left), {usedLeft}))
    result += left[axis];
  for (int64_t axis : otherAxes(std::ssize(right), {usedRight}))
    result += right[axis];
  // Booleans are summed as counts, and the result is whether any is not zero.
  Type dtype = n.dtype().isInteger(1) ? n.b.builder.getI64Type() : n.dtype();
  if (isa<FloatType>(dtype) && isa<FloatType>(n.input(0).dtype()) &&
      n.input(0).dtype().getIntOrFloatBitWidth() >
          dtype.getIntOrFloatBitWidth())
    dtype = n.input(0).dtype();
  return n.b.cast(
      einsum(n.b, left + "," + right + "->" + result,
             {n.b.cast(n.input(0), dtype), n.b.cast(n.input(1), dtype)}),
      n.dtype());
}

/// The order that puts the spatial axes of `side` between `before` and `after`.
Axes layoutOf(const Node &n, const std::string &side,
              ArrayRef<const char *> before, ArrayRef<const char *> after) {
  Axes order;
  for (const char *role : before)
    order.push_back(n.integer(side + role + "_dimension"));
  order.append(n.integers(side + "spatial_dimensions"));
  for (const char *role : after)
    order.push_back(n.integer(side + role + "_dimension"));
  n.expect(std::ssize(order) == n.input(0).rank());
  n.expectAxes(order, n.input(0).rank());
  return order;
}

/// It has the form of Ops/Convolution.cpp, and so gets the same schedules.
Tensor lowerConvolution(const Node &n) {
  TensorBuilder &b = n.b;
  Type dtype = n.dtype();
  Tensor x = b.transpose(b.cast(n.input(0), dtype),
                         layoutOf(n, "input_", "batch", "feature"));
  Tensor filter = b.transpose(
      b.cast(n.input(1, x.rank()), dtype),
      layoutOf(n, "kernel_", {}, {"input_feature", "output_feature"}));
  size_t count = x.rank() - 2;
  x = dilate(x, b.full({}, dtype, 0),
             chain({Dim(1), n.sizes("lhs_dilation", count), Dim(1)}));
  Slides slides(
      n, Index(x.shape()).slice(1, count),
      Index(filter.shape()).take_front(count), n.sizes("window_strides", count),
      n.sizes("rhs_dilation", count),
      n.inputs.size() > 2 ? b.dims(n.input(2)) : n.sizes("padding", 2 * count));
  Dims reversed = n.sizes("window_reversal", count);

  int64_t byChannel = n.integer("feature_group_count"),
          byBatch = n.integer("batch_group_count");
  n.expect(std::min(byChannel, byBatch) == 1);
  Dim groups = std::max(byChannel, byBatch), depth = filter.dim(-2);
  Dim outputs = floorDiv(filter.dim(-1), groups),
      batch = floorDiv(x.dim(0), byBatch);
  n.expectShape({x.dim(0), x.dim(-1), filter.dim(-1)},
                {batch * byBatch, depth * byChannel, outputs * groups});
  Tensor weights =
      b.reshape(filter, chain({slides.taps(), {depth, groups, outputs}}));
  Dims places = chain({batch, slides.outputSizes()});
  Tensor grouped =
      b.map(chain({places, {groups, outputs}}), dtype, [&](Index i) {
        const Dim &group = i.end()[-2];
        return b.reduce(
            Combiner::Sum, chain({slides.taps(), depth}), [&](Index j) {
              auto [position, bounds] = slides.locate(i.drop_front(), j);
              Dims tap(j);
              for (auto [each, size, turns] :
                   llvm::zip(tap, slides.taps(), reversed))
                each = turns == 0 ? each : size - 1 - each;
              Dim example = i[0] + (byBatch > 1 ? group * batch : 0);
              Dim channel = j.back() + (byBatch > 1 ? 0 : group * depth);
              Scalar element = x.padded(chain({example, position, channel}),
                                        bounds, numberAttr(dtype, 0));
              return element * weights(chain({tap, i.take_back(2)}));
            });
      });
  return transposeBack(b.reshape(grouped, chain({places, groups * outputs})),
                       layoutOf(n, "output_", "batch", "feature"));
}

Tensors lowerFft(const Node &n) {
  static const std::string kNames[] = {"FFT", "IFFT", "RFFT", "IRFFT"};
  const std::string &name = kNames[n.axis("fft_type", std::size(kNames))];
  Dims lengths = llvm::to_vector_of<Dim, 4>(n.integers("fft_length"));
  n.expect(!lengths.empty() && lengths.size() <= 3);
  Tensors inputs{n.input(0)};
  if (name.find('R') != name.npos)
    inputs.push_back(
        n.b.fromDims(lengths, {std::ssize(lengths)}, n.b.builder.getI32Type()));
  return n.b.lowerAs(
      lengths.size() == 1 ? name : name + std::to_string(lengths.size()) + "D",
      inputs, n.dtype());
}

/// The matrices in the last two axes, transposed and perhaps conjugated.
Tensor flip(const Node &n, const Tensor &x, bool transposes, bool conjugates) {
  n.expect(x.rank() >= 2);
  Axes order = otherAxes(x.rank(), {});
  if (transposes)
    std::swap(order.end()[-1], order.end()[-2]);
  Tensor result = n.b.transpose(x, order);
  return conjugates ? n.b.elementwise(conjugate, result) : result;
}

Tensor lowerCholesky(const Node &n) {
  bool isUpper = !n.integer("lower");
  Tensor lower = n.b.lowerAs("Cholesky", flip(n, n.input(0), isUpper, isUpper),
                             n.dtype())[0];
  return flip(n, lower, isUpper, isUpper);
}

/// Solving from the right is solving the transposed equations from the left.
Tensor lowerTriangularSolve(const Node &n) {
  constexpr int64_t kPlain = 1, kAdjoint = 3;
  TensorBuilder &b = n.b;
  int64_t mode = n.integer("transpose_a");
  bool isRight = !n.integer("left_side"),
       transposes = (mode != kPlain) != isRight;
  Tensor a = flip(n, n.input(0), transposes, mode == kAdjoint);
  if (n.integer("unit_diagonal"))
    a = b.map(a.shape(), a.dtype(), [&](Index i) {
      return select(
          b.scalar(i.end()[-1] - i.end()[-2], b.builder.getI64Type()) == 0, 1,
          a(i));
    });
  bool isLower = (n.integer("lower") != 0) != transposes;
  Tensor x = b.lowerAs("MatrixTriangularSolve",
                       {a, flip(n, n.input(1), isRight, false)}, n.dtype(),
                       {{"lower", b.builder.getBoolAttr(isLower)}})[0];
  return flip(n, x, isRight, false);
}

} // namespace

void addProductRules(Rules &rules) {
  rules.add({"dot_general"}, lowerDot);
  rules.add({"convolution", "dynamic_conv"}, lowerConvolution);
  rules.add({"fft"}, lowerFft);
  rules.add({"cholesky"}, lowerCholesky);
  rules.add({"triangular_solve"}, lowerTriangularSolve);
}

} // namespace kiln::lowering::hlo
