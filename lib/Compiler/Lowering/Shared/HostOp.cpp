#include "lib/Compiler/Lowering/Shared/HostOp.h"

#include "dialects/tf/CallPath.h"
#include "dialects/tf/CoreOps.h"

using namespace mlir;

namespace kiln::lowering {

Tensors callNamesake(TensorBuilder &b, Operation *op, ArrayRef<Tensor> inputs,
                     ArrayRef<Dims> shapes) {
  SmallVector<HostResult> results;
  for (auto [shape, result] : llvm::zip(shapes, op->getResults()))
    results.push_back({shape, dtypeOf(result)});
  return b.callHost(op->getName().stripDialect(), inputs, results);
}

Tensors lowerToElementwiseCall(TensorBuilder &b, Operation *op) {
  Dims shape = b.get(op->getOperand(0)).shape();
  return callNamesake(b, op, SmallVector<Dims>(op->getNumResults(), shape));
}

Tensor getWithMinRank(TensorBuilder &b, Value value, int64_t rank,
                      StringRef role) {
  Tensor tensor = b.get(value);
  if (tensor.rank() < rank)
    b.fail(role, " must have rank ", rank, " or more, not shape ",
           tensor.shape());
  return tensor;
}

Dims replaceTail(const Dims &shape, int64_t dropped, ArrayRef<Dim> tail) {
  Dims result(shape.begin(), shape.end() - dropped);
  llvm::append_range(result, tail);
  return result;
}

SmallVector<Dims> sparseShapes(int64_t rank) {
  return {Dims{kUnknownSize, rank}, Dims{kUnknownSize}, Dims{rank}};
}

Value skipIdentities(Value value) {
  while (
      isa_and_nonnull<tf::IdentityOp, tf::IdentityNOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(
        cast<OpResult>(value).getResultNumber());
  return value;
}

std::string privateName(Operation *op) {
  std::string name;
  llvm::raw_string_ostream(name) << tf::withoutCalls(op->getLoc());
  return name + tf::callSuffix(op);
}

} // namespace kiln::lowering
