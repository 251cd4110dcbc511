// The parts of TensorBuilder that are written in terms of its primitives.

#include "lib/Compiler/Lowering/TensorBuilder.h"

using namespace mlir;

namespace kiln::lowering {

Tensor operator+(const Tensor &a, const Tensor &b) {
  return a.builder().elementwise(std::plus<Scalar>(), a, b);
}

Tensor operator-(const Tensor &a, const Tensor &b) {
  return a.builder().elementwise(std::minus<Scalar>(), a, b);
}

Tensor operator*(const Tensor &a, const Tensor &b) {
  return a.builder().elementwise(std::multiplies<Scalar>(), a, b);
}

Tensor operator/(const Tensor &a, const Tensor &b) {
  return a.builder().elementwise(std::divides<Scalar>(), a, b);
}

Tensor TensorBuilder::full(const Dims &shape, Type dtype, double value) {
  return map(shape, dtype, [&](Index) { return number(value, dtype); });
}

Tensor TensorBuilder::cast(const Tensor &tensor, Type dtype) {
  return tensor.dtype() == dtype ? tensor : map(tensor.shape(), dtype, tensor);
}

Tensor TensorBuilder::widen(const Tensor &tensor) {
  return cast(tensor, computeTypeOf(tensor.dtype()));
}

Type TensorBuilder::accumulatorOf(Type dtype, const Dim &count) {
  // A float32 sum of this many terms is off by a few parts in 100,000 at most.
  constexpr int64_t kShort = 4096;
  auto complex = dyn_cast<ComplexType>(dtype);
  Type real = computeTypeOf(complex ? complex.getElementType() : dtype);
  if (!real.isF32() || isNegative(kShort - count) == 0)
    return computeTypeOf(dtype);
  Type f64 = builder.getF64Type();
  return complex ? ComplexType::get(f64) : f64;
}

Tensor TensorBuilder::broadcast(const Tensor &tensor, const Dims &shape) {
  if (tensor.shape() == shape)
    return tensor;
  requireSameShape(broadcastShapes(tensor.shape(), shape), shape, "shape ",
                   tensor.shape(), " cannot be broadcast to ", shape);
  return map(shape, tensor.dtype(), [&](Index index) {
    return tensor(broadcastIndex(tensor.shape(), index, shape));
  });
}

Tensor TensorBuilder::transpose(const Tensor &tensor,
                                ArrayRef<int64_t> permutation) {
  if (llvm::is_sorted(permutation))
    return tensor;
  Dims shape = llvm::map_to_vector<4>(
      permutation, [&](int64_t axis) { return tensor.dim(axis); });
  return map(shape, tensor.dtype(), [&](Index index) {
    Dims source(index.size());
    for (auto [position, axis] : llvm::zip(index, permutation))
      source[axis] = position;
    return tensor(source);
  });
}

Tensor TensorBuilder::slice(const Tensor &tensor, Index offsets,
                            const Dims &shape) {
  if (shape == tensor.shape())
    return tensor;
  return map(shape, tensor.dtype(), [&](Index index) {
    Dims source(index);
    for (auto [position, offset] : llvm::zip(source, offsets))
      position += offset;
    return tensor(source);
  });
}

Tensor TensorBuilder::expandDims(const Tensor &tensor, int64_t axis) {
  Dims shape = tensor.shape();
  shape.insert(shape.begin() + axis, 1);
  return reshape(tensor, shape);
}

Tensor TensorBuilder::take(const Tensor &tensor, int64_t axis,
                           const Dim &position) {
  Dims shape = tensor.shape();
  shape.erase(shape.begin() + axis);
  return map(shape, tensor.dtype(), [&](Index index) {
    Dims source(index);
    source.insert(source.begin() + axis, position);
    return tensor(source);
  });
}

Tensor TensorBuilder::concat(ArrayRef<Tensor> tensors, int64_t axis) {
  const Tensor &first = tensors.front();
  if (tensors.size() == 1)
    return first;
  Dims shape = first.shape(), starts{0};
  for (const Tensor &tensor : tensors.drop_front()) {
    Dims other = tensor.shape();
    if (axis < tensor.rank())
      other[axis] = shape[axis];
    shape =
        requireSameShape(shape, other, "shapes ", first.shape(), " and ",
                         tensor.shape(), " cannot be joined along axis ", axis);
    starts.push_back(shape[axis]);
    shape[axis] = addSizes(shape[axis], tensor.dim(axis));
  }
  Tensor result = empty(shape, first.dtype());
  Dims offsets(shape.size());
  for (auto [tensor, start] : llvm::zip(tensors, starts)) {
    offsets[axis] = startOfPart(start, tensors.size(), result);
    result = insert(result, tensor, offsets);
  }
  return result;
}

Tensor TensorBuilder::gather(const Tensor &params, const Tensor &indices,
                             int64_t axis, int64_t batchRank) {
  ArrayRef<Dim> from = params.shape(), by = indices.shape();
  if (batchRank < 0 || batchRank > std::min(axis, indices.rank()) ||
      axis >= params.rank())
    fail("cannot gather along axis ", axis, " of shape ", params.shape(),
         " by indices of shape ", indices.shape(), " with ", batchRank,
         " batch dimensions");
  requireSameShape(Dims(from.take_front(batchRank)),
                   Dims(by.take_front(batchRank)), "the batch dimensions of ",
                   params.shape(), " and ", indices.shape(), " differ");
  Dims shape(from.take_front(axis));
  llvm::append_range(shape, by.drop_front(batchRank));
  llvm::append_range(shape, from.drop_front(axis + 1));
  // A failed check substitutes index 0, so the axis must not be empty unless
  // the result is.
  require(from[axis] - isNonZero(product(shape)), "no index is inside [0, 0)");

  size_t numPicked = by.size() - batchRank;
  Type i64 = builder.getI64Type();
  return map(shape, params.dtype(), [&](Index index) {
    Dims position(index.take_front(batchRank));
    llvm::append_range(position, index.slice(axis, numPicked));
    Scalar picked = convert(indices(position), i64);
    picked = check((picked >= 0) & (picked < scalar(from[axis], i64)), picked,
                   Message("index ", indexFrom(picked), " at position ",
                           linearize(position, by), " is outside [0, ",
                           from[axis], ")"));
    Dims source(index.take_front(axis));
    source.push_back(indexFrom(picked));
    llvm::append_range(source, index.drop_front(axis + numPicked));
    return params(source);
  });
}

Tensor TensorBuilder::reduce(Combiner combiner, const Tensor &tensor,
                             ArrayRef<int64_t> axes, KeepDimsOption keep) {
  SmallVector<bool> reduced(tensor.rank());
  for (int64_t each : axes)
    if (std::exchange(reduced[axis(each, tensor.rank())], true))
      fail("axis ", each, " is given twice");
  Dims shape, extents;
  for (auto [size, isReduced] : llvm::zip(tensor.shape(), reduced)) {
    (isReduced ? extents : shape).push_back(size);
    if (isReduced && keep)
      shape.push_back(1);
  }
  return map(shape, tensor.dtype(), [&](Index outer) {
    return reduce(combiner, extents, [&](Index inner) {
      const Dim *kept = outer.begin(), *summed = inner.begin();
      return tensor(llvm::map_to_vector<4>(reduced, [&](bool isReduced) {
        kept += isReduced && keep;
        return isReduced ? *summed++ : *kept++;
      }));
    });
  });
}

Tensor TensorBuilder::mean(const Tensor &tensor, ArrayRef<int64_t> axes,
                           KeepDimsOption keep) {
  // Integers are summed in 64 bits, so that only the mean has to fit.
  Type dtype = tensor.dtype();
  Type wide = dtype.isUnsignedInteger() ? builder.getIntegerType(64, false)
              : dtype.isInteger()       ? builder.getI64Type()
                                        : computeTypeOf(dtype);
  Tensor sum = reduce(Combiner::Sum, cast(tensor, wide), axes, keep);
  Dim count = 1;
  for (int64_t each : axes)
    count *= tensor.dim(each);
  return map(sum.shape(), dtype,
             [&](Index index) { return sum(index) / scalar(count, wide); });
}

} // namespace kiln::lowering
