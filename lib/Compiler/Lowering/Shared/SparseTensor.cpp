#include "lib/Compiler/Lowering/Shared/SparseTensor.h"

using namespace mlir;

namespace kiln::lowering {

Sparse::Sparse(TensorBuilder &b, Operation *op, unsigned first)
    : Sparse(b.get(op->getOperand(first), 2, "the indices"),
             b.get(op->getOperand(first + 1), 1, "the values"),
             b.get(op->getOperand(first + 2), 1, "the shape")) {}

Sparse::Sparse(const Tensor &coordinates, const Tensor &values,
               const Tensor &sizes)
    : values(values), shape(sizes.builder().sizes(sizes)) {
  TensorBuilder &b = sizes.builder();
  Dim count = values ? values.size() : coordinates.dim(0);
  Dims checked = b.requireSameShape(
      coordinates.shape(), {count, std::ssize(shape)}, "indices of shape ",
      coordinates.shape(), " do not fit ", count, " values in shape ", shape);
  indices = b.reshape(coordinates, checked);
}

Tensor Sparse::offsets() const {
  TensorBuilder &b = indices.builder();
  Type i64 = b.builder.getI64Type();
  return b.map({count()}, i64, [&](Index i) {
    Scalar offset = b.number(0, i64);
    for (int64_t axis : llvm::seq(std::ssize(shape)))
      offset = offset * b.scalar(shape[axis], i64) +
               convert(indices({i[0], axis}), i64);
    return offset;
  });
}

Tensor vectorOf(TensorBuilder &b, const Dims &elements) {
  return b.fromDims(elements, {std::ssize(elements)}, b.builder.getI64Type());
}

} // namespace kiln::lowering
