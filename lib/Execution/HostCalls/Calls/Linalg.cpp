// The lowerings have checked that the shapes agree.

#include "lib/Execution/HostCalls/Linalg/Linalg.h"
#include "lib/Execution/HostCalls/Arguments.h"

namespace kiln::host {
namespace {

int64_t rowsOf(const Tensor &matrices) { return matrices.shape().end()[-2]; }
int64_t columnsOf(const Tensor &matrices) { return matrices.shape().back(); }

/// `tails` are the shapes of the results for one matrix. Those beyond the
/// results that the call has are ignored.
Tensors runBatch(const Call &call, const std::vector<Shape> &tails,
                 const std::function<void(const linalg::Batch &)> &algorithm) {
  Shape batch = call.input(0).shape();
  batch.resize(batch.size() - 2);
  Tensors results;
  for (size_t i = 0; i < call.resultTypes.size(); ++i) {
    Shape shape = batch;
    shape.insert(shape.end(), tails[i].begin(), tails[i].end());
    results.emplace_back(call.resultTypes[i], shape);
  }
  if (std::ranges::any_of(results, &Tensor::size))
    algorithm({elementCount(batch),
               call.inputs.first(std::min<size_t>(call.inputs.size(), 2)),
               results});
  return results;
}

Tensors factorSquare(const Call &call,
                     void (*algorithm)(const linalg::Batch &)) {
  int64_t size = rowsOf(call.input(0));
  return runBatch(call, {{size, size}, {size}}, algorithm);
}

Tensors solveWith(const Call &call,
                  const std::function<void(const linalg::Batch &)> &algorithm) {
  return runBatch(call,
                  {{columnsOf(call.input(0)),
                    columnsOf(call.inputs[call.inputs.size() > 1])}},
                  algorithm);
}

Tensors solve(const Call &call) {
  return solveWith(call, [&](const linalg::Batch &batch) {
    linalg::solve(batch, call.attributes.flag("adjoint"));
  });
}

Tensors triangularSolve(const Call &call) {
  return solveWith(call, [&](const linalg::Batch &batch) {
    linalg::triangularSolve(batch, call.attributes.flag("lower"),
                            call.attributes.flag("adjoint"));
  });
}

Tensors solveLeastSquares(const Call &call) {
  double regulariser = call.scalar<double>(2);
  if (!(regulariser >= 0))
    fail("l2_regularizer must not be negative, but is ", regulariser);
  return solveWith(call, [&](const linalg::Batch &batch) {
    if (rowsOf(call.input(0)) == 0)
      return;
    if (call.attributes.flag("fast"))
      linalg::solveRegularised(batch, regulariser);
    else
      linalg::solveOrthogonally(batch);
  });
}

Tensors qr(const Call &call) {
  int64_t rows = rowsOf(call.input(0)), columns = columnsOf(call.input(0));
  bool full = call.attributes.flag("full_matrices");
  int64_t inner = full ? rows : std::min(rows, columns);
  return runBatch(call, {{rows, inner}, {inner, columns}},
                  [&](const linalg::Batch &batch) { linalg::qr(batch, full); });
}

Tensors svd(const Call &call) {
  int64_t rows = rowsOf(call.input(0)), columns = columnsOf(call.input(0));
  bool full = call.attributes.flag("full_matrices");
  int64_t count = std::min(rows, columns);
  return runBatch(
      call,
      {{count}, {rows, full ? rows : count}, {columns, full ? columns : count}},
      [&](const linalg::Batch &batch) { linalg::svd(batch, full); });
}

Tensors selfAdjointEig(const Call &call) {
  int64_t size = rowsOf(call.input(0));
  return runBatch(call, {{size}, {size, size}}, linalg::selfAdjointEig);
}

} // namespace

void addLinalgCalls(Registry &registry) {
  registry["TridiagonalSolve"] = [](const Call &call) {
    return solveWith(call, [&](const linalg::Batch &batch) {
      linalg::solveTridiagonal(batch, call.attributes.flag("partial_pivoting"));
    });
  };
  registry["Cholesky"] = [](const Call &call) {
    return factorSquare(call, linalg::cholesky);
  };
  registry["Lu"] = [](const Call &call) {
    return factorSquare(call, linalg::lu);
  };
  registry["MatrixDeterminant"] =
      registry["LogMatrixDeterminant"] = [](const Call &call) {
        return runBatch(call, {Shape(), Shape()}, linalg::determinant);
      };
  registry["MatrixInverse"] = registry["MatrixSolve"] = solve;
  registry["MatrixTriangularSolve"] = triangularSolve;
  registry["MatrixSolveLs"] = solveLeastSquares;
  registry["Qr"] = qr;
  registry["Svd"] = svd;
  registry["SelfAdjointEigV2"] = selfAdjointEig;
}

} // namespace kiln::host
