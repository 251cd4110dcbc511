#include "dialects/tf/LinalgOps.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

struct Matrices {
  Matrices(TensorBuilder &b, Value value)
      : tensor(getWithMinRank(b, value, 2, "a matrix")), rows(tensor.dim(-2)),
        columns(tensor.dim(-1)) {}

  /// The batch dimensions, and then `tail`.
  Dims batch(ArrayRef<Dim> tail = {}) const {
    return replaceTail(tensor.shape(), 2, tail);
  }

  Tensor tensor;
  Dim rows, columns;
};

Matrices getSquare(TensorBuilder &b, Value value) {
  Matrices a(b, value);
  a.rows = a.columns = b.requireEqual(a.rows, a.columns, "matrices of shape ",
                                      a.tensor.shape(), " are not square");
  return a;
}

/// Gives the results that were not asked for as empty vectors.
Tensors withEmptyRest(TensorBuilder &b, Operation *op, Tensors results) {
  while (results.size() < op->getNumResults())
    results.push_back(b.empty({0}, results.front().dtype()));
  return results;
}

Tensors lowerLu(TensorBuilder &b, tf::LuOp op) {
  Matrices a = getSquare(b, op.getInput());
  return callNamesake(b, op, {a.tensor.shape(), a.batch(a.rows)});
}

Tensors lowerQr(TensorBuilder &b, tf::QrOp op) {
  Matrices a(b, op.getInput());
  Dim inner = op.getFullMatrices() ? a.rows : min(a.rows, a.columns);
  return callNamesake(b, op,
                      {a.batch({a.rows, inner}), a.batch({inner, a.columns})});
}

Tensors lowerSvd(TensorBuilder &b, tf::SvdOp op) {
  Matrices a(b, op.getInput());
  Dim count = min(a.rows, a.columns);
  SmallVector<Dims> shapes{a.batch(count)};
  if (op.getComputeUv())
    for (const Dim &size : {a.rows, a.columns})
      shapes.push_back(a.batch({size, op.getFullMatrices() ? size : count}));
  return withEmptyRest(b, op, callNamesake(b, op, shapes));
}

Tensors lowerEig(TensorBuilder &b, tf::SelfAdjointEigV2Op op) {
  Matrices a = getSquare(b, op.getInput());
  SmallVector<Dims> shapes{a.batch(a.rows)};
  if (op.getComputeV())
    shapes.push_back(a.tensor.shape());
  return withEmptyRest(b, op, callNamesake(b, op, shapes));
}

Tensors lowerSolve(TensorBuilder &b, Operation *op) {
  Matrices a = isa<tf::MatrixSolveLsOp>(op) ? Matrices(b, op->getOperand(0))
                                            : getSquare(b, op->getOperand(0));
  Matrices rhs(b, op->getOperand(1));
  b.requireEqual(a.rows, rhs.rows, "shapes ", a.tensor.shape(), " and ",
                 rhs.tensor.shape(), " have different numbers of rows");
  Tensors inputs = b.get(op->getOperands());
  Dims batch;
  if (isa<tf::MatrixTriangularSolveOp>(op)) {
    batch = b.broadcastShapes(a.batch(), rhs.batch());
    for (Tensor &input : inputs)
      input = b.broadcast(
          input, replaceTail(batch, 0, {input.dim(-2), input.dim(-1)}));
  } else {
    batch = b.requireSameShape(a.batch(), rhs.batch(), "shapes ",
                               a.tensor.shape(), " and ", rhs.tensor.shape(),
                               " have different batch dimensions");
  }
  return callNamesake(b, op, inputs,
                      replaceTail(batch, 0, {a.columns, rhs.columns}));
}

Tensors lowerTridiagonalSolve(TensorBuilder &b, tf::TridiagonalSolveOp op) {
  if (op.getPerturbSingular())
    b.unsupported("perturb_singular is not supported");
  Matrices diagonals(b, op.getDiagonals()), rhs(b, op.getRhs());
  b.requireSameShape(diagonals.tensor.shape(), rhs.batch({3, rhs.rows}),
                     "diagonals of shape ", diagonals.tensor.shape(),
                     " do not suit shape ", rhs.tensor.shape());
  return callNamesake(b, op, rhs.tensor.shape());
}

} // namespace

void addLinalgLowerings(Lowerings &lowerings) {
  lowerings.add<tf::LuOp>(lowerLu);
  lowerings.add<tf::QrOp>(lowerQr);
  lowerings.add<tf::SvdOp>(lowerSvd);
  lowerings.add<tf::SelfAdjointEigV2Op>(lowerEig);
  lowerings
      .add<tf::MatrixSolveOp, tf::MatrixTriangularSolveOp, tf::MatrixSolveLsOp>(
          lowerSolve);
  lowerings.add<tf::CholeskyOp, tf::MatrixInverseOp>([](TensorBuilder &b,
                                                        Operation *op) {
    return callNamesake(b, op, getSquare(b, op->getOperand(0)).tensor.shape());
  });
  lowerings.add<tf::MatrixDeterminantOp, tf::LogMatrixDeterminantOp>(
      [](TensorBuilder &b, Operation *op) {
        Dims batch = getSquare(b, op->getOperand(0)).batch();
        return callNamesake(b, op, {batch, batch});
      });
  lowerings.add<tf::TridiagonalSolveOp>(lowerTridiagonalSolve);
}

} // namespace kiln::lowering
