#include "dialects/tf/MatrixOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Einsum.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Tensor matmul(TensorBuilder &b, const Tensor &x, const Tensor &y,
              bool transposeX, bool transposeY) {
  if (x.rank() < 2 || y.rank() < 2)
    b.fail("shapes ", x.shape(), " and ", y.shape(),
           " must both be of matrices");
  return einsum(b,
                std::string(transposeX ? "...km," : "...mk,") +
                    (transposeY ? "...nk" : "...kn") + "->...mn",
                {x, y});
}

Tensor lowerMatMul(TensorBuilder &b, tf::MatMulOp op) {
  return matmul(b, b.get(op.getA(), 2, "the left operand"),
                b.get(op.getB(), 2, "the right operand"), op.getTransposeA(),
                op.getTransposeB());
}

template <typename Op> Tensor lowerBatchMatMul(TensorBuilder &b, Op op) {
  Tensor x = b.cast(b.get(op.getX()), dtypeOf(op));
  Tensor y = b.cast(b.get(op.getY()), dtypeOf(op));
  if (isa<tf::BatchMatMulOp>(*op) && x.rank() >= 2 && y.rank() >= 2)
    b.requireSameShape(Dims(ArrayRef(x.shape()).drop_back(2)),
                       Dims(ArrayRef(y.shape()).drop_back(2)),
                       "the batch dimensions of ", x.shape(), " and ",
                       y.shape(), " differ");
  if (isa<ComplexType>(x.dtype())) {
    x = op.getAdjX() ? b.elementwise(conjugate, x) : x;
    y = op.getAdjY() ? b.elementwise(conjugate, y) : y;
  }
  return matmul(b, x, y, op.getAdjX(), op.getAdjY());
}

Tensor lowerCross(TensorBuilder &b, tf::CrossOp op) {
  Tensor x = b.get(op.getA()), y = b.get(op.getB());
  Dims shape = b.requireSameShape(x.shape(), y.shape(), "shapes ", x.shape(),
                                  " and ", y.shape(), " differ");
  b.requireEqual(shape.empty() ? 1 : shape.back(), 3, "shape ", shape,
                 " does not end in 3");
  return b.map(shape, x.dtype(), [&](Index index) {
    Dims next(index), last(index);
    next.back() = mod(index.back() + 1, 3);
    last.back() = mod(index.back() + 2, 3);
    return x(next) * y(last) - x(last) * y(next);
  });
}

Tensor lowerTridiagonalMatMul(TensorBuilder &b, tf::TridiagonalMatMulOp op) {
  Tensor x = getWithMinRank(b, op.getRhs(), 2, "rhs");
  Tensors diagonals = b.get(op->getOperands().drop_back());
  for (const Tensor &diagonal : diagonals)
    b.requireSameShape(diagonal.shape(),
                       replaceTail(x.shape(), 2, {1, x.dim(-2)}),
                       "a diagonal of shape ", diagonal.shape(),
                       " does not suit shape ", x.shape());
  return b.map(x.shape(), x.dtype(), [&](Index index) {
    Dim row = index.end()[-2];
    auto term = [&](int64_t shift) {
      Dims inside{row + shift, x.dim(-2) - 1 - row - shift};
      TypedAttr zero = numberAttr(x.dtype(), 0);
      return diagonals[1 - shift].padded(replaceTail(Dims(index), 2, {0, row}),
                                         inside, zero) *
             x.padded(replaceTail(Dims(index), 2, {row + shift, index.back()}),
                      inside, zero);
    };
    return term(0) + term(1) + term(-1);
  });
}

} // namespace

void addMatrixLowerings(Lowerings &lowerings) {
  lowerings.add<tf::MatMulOp>(lowerMatMul);
  lowerings.add<tf::EinsumOp>([](TensorBuilder &b, tf::EinsumOp op) {
    return einsum(b, op.getEquation(), b.get(op.getInputs()));
  });
  lowerings.add<tf::BatchMatMulOp, tf::BatchMatMulV2Op, tf::BatchMatMulV3Op>(
      [](TensorBuilder &b, auto op) { return lowerBatchMatMul(b, op); });
  lowerings.add<tf::CrossOp>(lowerCross);
  lowerings.add<tf::TridiagonalMatMulOp>(lowerTridiagonalMatMul);
}

} // namespace kiln::lowering
