// Factorisations and solvers, of real matrices.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

/// A batch of matrices, with `*` as their product.
struct Matrix {
  Ops ops() const { return Ops(x); }
  Matrix t() const { return {ops().Einsum({x}, "...ij->...ji")}; }
  Matrix operator*(const Matrix &y) const {
    return {ops().BatchMatMulV2(x, y.x)};
  }
  Matrix operator+(const Matrix &y) const { return {x + y.x}; }
  Matrix operator-(const Matrix &y) const { return {x - y.x}; }
  /// Elementwise.
  Matrix times(const Output &y) const { return {x * y}; }
  Matrix lower() const { return {ops().MatrixBandPart(x, -1, 0)}; }
  Matrix upper() const { return {ops().MatrixBandPart(x, 0, -1)}; }
  Matrix symmetric() const { return {(x + t().x) * 0.5}; }
  Matrix withHalfDiagonal() const {
    return {ops().MatrixSetDiag(x, ops().MatrixDiagPart(x) * 0.5)};
  }
  /// The inverse of this triangular matrix, or of its transpose, times `y`.
  Matrix solve(const Matrix &y, bool isLower, bool transposes) const {
    return {ops().MatrixTriangularSolve(
        x, y.x, {.lower = isLower, .adjoint = transposes})};
  }

  Output x;
};

Output asRow(const Ops &ops, const Output &vectors) {
  return ops.ExpandDims(vectors, -2);
}

/// One over `values[j] - values[i]` at (i, j), and zero on the diagonal. As in
/// TensorFlow, equal values give zero too.
Output inverseGaps(const Ops &ops, const Output &values) {
  Output gaps = asRow(ops, values) - ops.ExpandDims(values, -1);
  return gaps / (gaps * gaps + 1e-20);
}

/// The rows and the columns of the input, which must be known.
std::pair<int64_t, int64_t> sidesOf(const Backward &b) {
  std::optional<Shape> sizes = b.input(0).shape().sizes();
  if (!sizes || sizes->end()[-2] < 0 || sizes->back() < 0)
    throw Error(Code::Unimplemented, "the matrices' sizes must be known");
  return {sizes->end()[-2], sizes->back()};
}

Output scaledInverse(const Backward &b, const Output &scale) {
  return b.ops.ExpandDims(b.ops.ExpandDims(scale, -1), -1) *
         b.ops.MatrixInverse(b.input(0), {.adjoint = true});
}

Output inverse(const Backward &b) {
  Matrix y = Matrix{b.output()}.t(), product = y * Matrix{-b.grad()} * y;
  return b.attr("adjoint", false) ? product.t().x : product.x;
}

Output cholesky(const Backward &b) {
  Matrix l{b.output()};
  Matrix middle = (l.t() * Matrix{b.grad()}).lower().withHalfDiagonal();
  return l.solve(l.solve(middle, true, true).t(), true, true).symmetric().x;
}

/// `ofRight` is the gradient of the right-hand side.
Matrix ofSystem(const Backward &b, const Matrix &ofRight) {
  Matrix product = Matrix{-ofRight.x} * Matrix{b.output()}.t();
  return b.attr("adjoint", false) ? product.t() : product;
}

Gradients solve(const Backward &b) {
  Matrix right{b.ops.MatrixSolve(b.input(0), b.grad(),
                                 {.adjoint = !b.attr("adjoint", false)})};
  return {ofSystem(b, right).x, right.x};
}

Gradients solveTriangular(const Backward &b) {
  bool isLower = b.attr("lower", true);
  Matrix right =
      Matrix{b.input(0)}.solve({b.grad()}, isLower, !b.attr("adjoint", false));
  Matrix system = ofSystem(b, right);
  return {sumToShape(b.ops, (isLower ? system.lower() : system.upper()).x,
                     shapeOf(b.input(0))),
          sumToShape(b.ops, right.x, shapeOf(b.input(1)))};
}

Gradients solveLeastSquares(const Backward &b) {
  if (!b.attr("fast", true))
    throw Error(Code::Unimplemented, "only the `fast` form has one");
  auto [rows, columns] = sidesOf(b);
  Matrix a{b.input(0)}, right{b.input(1)}, x{b.output()}, g{b.grad()};
  Matrix gram = rows >= columns ? a.t() * a : a * a.t();
  Output regular =
      b.ops.MatrixSetDiag(gram.x, b.ops.MatrixDiagPart(gram.x) +
                                      cast(b.ops, b.input(2), *x.x.dtype()));
  auto divide = [&](const Matrix &y) {
    return Matrix{b.ops.MatrixSolve(regular, y.x)};
  };
  if (rows >= columns) {
    Matrix z = divide(g);
    return {(right * z.t() - a * (x * z.t() + z * x.t())).x, (a * z).x};
  }
  Matrix ofRight = divide(a * g), y = divide(right);
  return {(y * (g - a.t() * ofRight).t() - ofRight * x.t()).x, ofRight.x};
}

Output eigen(const Backward &b) {
  bool hasVectors = b.attr("compute_v", true);
  Matrix v{hasVectors ? b.output(1) : b.ops.SelfAdjointEigV2(b.input(0)).v};
  Matrix middle{b.ops.MatrixDiag(b.grad(0))};
  if (hasVectors)
    middle = middle +
             (v.t() * Matrix{b.grad(1)}).times(inverseGaps(b.ops, b.output(0)));
  // The op reads only the lower triangle.
  Matrix whole = v * middle * v.t();
  return (whole + whole.t()).lower().withHalfDiagonal().x;
}

/// For an `r` that is square.
Matrix ofThinQr(const Matrix &q, const Matrix &r, const Matrix &dq,
                const Matrix &dr) {
  auto overRt = [&](const Matrix &y) {
    return r.solve(y.t(), false, false).t();
  };
  Matrix qdq = q.t() * dq, rdr = r * dr.t();
  Matrix skew = (qdq - qdq.t() + rdr - rdr.t()).lower();
  return q * (dr + overRt(skew)) + overRt(dq - q * qdq);
}

Output qr(const Backward &b) {
  auto [rows, columns] = sidesOf(b);
  if (rows > columns && b.attr("full_matrices", false))
    throw Error(Code::Unimplemented, "`full_matrices` has none");
  Matrix q{b.output(0)}, r{b.output(1)}, dq{b.grad(0)}, dr{b.grad(1)};
  if (rows >= columns)
    return ofThinQr(q, r, dq, dr).x;
  auto part = [&](const Output &y, int64_t begin, int64_t end) {
    return Matrix{y[{Ellipsis(), Range{begin, end}}]};
  };
  Matrix rest = part(dr.x, rows, columns);
  Matrix square = ofThinQr(q, part(r.x, 0, rows),
                           dq + part(b.input(0), rows, columns) * rest.t(),
                           part(dr.x, 0, rows));
  return b.ops.ConcatV2({square.x, (q * rest).x}, -1);
}

Output svd(const Backward &b) {
  Matrix ds{b.ops.MatrixDiag(b.grad(0))};
  if (!b.attr("compute_uv", true)) {
    auto factors = b.ops.Svd(b.input(0));
    return (Matrix{factors.u} * ds * Matrix{factors.v}.t()).x;
  }
  auto [rows, columns] = sidesOf(b);
  if (rows != columns && b.attr("full_matrices", false))
    throw Error(Code::Unimplemented, "`full_matrices` has none");
  Output s = b.output(0), gaps = inverseGaps(b.ops, s * s);
  Matrix u{b.output(1)}, v{b.output(2)}, du{b.grad(1)}, dv{b.grad(2)};
  Matrix udu = u.t() * du, vdv = v.t() * dv;
  Matrix middle = ds + (udu - udu.t()).times(gaps * asRow(b.ops, s)) +
                  (vdv - vdv.t()).times(gaps * b.ops.ExpandDims(s, -1));
  Matrix whole = u * middle * v.t();
  Output inverses = asRow(b.ops, s / (s * s + 1e-20));
  if (rows > columns)
    whole = whole + (du - u * udu).times(inverses) * v.t();
  if (rows < columns)
    whole = whole + u * (dv - v * vdv).times(inverses).t();
  return whole.x;
}

} // namespace

void addLinalgRules(Rules &rules) {
  Rules real{{"Cholesky", byInput(cholesky)},
             {"LogMatrixDeterminant", byInput([](const Backward &b) {
                return scaledInverse(b, b.grad(1));
              })},
             {"MatrixDeterminant", byInput([](const Backward &b) {
                return scaledInverse(b, b.grad() * b.output());
              })},
             {"MatrixInverse", byInput(inverse)},
             {"MatrixSolve", solve},
             {"MatrixSolveLs", solveLeastSquares},
             {"MatrixTriangularSolve", solveTriangular},
             {"Qr", byInput(qr)},
             {"SelfAdjointEigV2", byInput(eigen)},
             {"Svd", byInput(svd)}};
  for (const auto &[type, rule] : real)
    rules[type] = [rule](const Backward &b) {
      if (isComplex(b.input(0)))
        throw Error(Code::Unimplemented, "only real matrices have one");
      return rule(b);
    };
}

} // namespace kiln::gradients
