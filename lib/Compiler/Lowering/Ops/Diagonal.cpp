#include "dialects/tf/DiagonalOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Chain.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

void requireRank(const Tensor &tensor, int64_t least) {
  if (tensor.rank() < least)
    tensor.builder().fail("shape ", tensor.shape(), " must have at least ",
                          least, " dimensions");
}

/// Neighbouring diagonals of a matrix. They are packed as rows, highest first,
/// and the short ones are padded. A single diagonal is packed as a vector.
class Band {
public:
  /// The main diagonal, unless the op has `k`.
  template <typename Op> Band(TensorBuilder &b, Op op) : b(b) {
    if constexpr (requires { op.getK(); })
      readOffsets(b.get(op.getK()));
    if constexpr (requires { op.getAlign(); })
      readAlignment(op.getAlign());
  }

  int64_t packedRank() const { return low == high ? 1 : 2; }

  /// The smallest matrix whose longest diagonal in the band has this length.
  std::pair<Dim, Dim> leastMatrix(const Dim &longest) const {
    return {longest - min(high, 0), longest + max(low, 0)};
  }

  void requireInside(const Tensor &matrices) const {
    requireRank(matrices, 2);
    for (int64_t k : {low, high})
      if (k != 0)
        b.require({matrices.dim(-2) + k - 1, matrices.dim(-1) - k - 1},
                  "diagonal ", k, " is outside shape ", matrices.shape());
  }

  /// Sets the matrices that the rest is about, and returns their packed shape.
  Dims fit(const Dims &matrices) {
    rows = matrices.end()[-2];
    columns = matrices.back();
    longest = min(rows + min(high, 0), columns - max(low, 0));
    return packed(ArrayRef(matrices).drop_back(2), high - low + 1, longest);
  }

  /// An element of the packed diagonals of `matrices`.
  Scalar pack(const Tensor &matrices, Index index, const Scalar &fill) const {
    Dim k = low == high ? high : high - index.end()[-2];
    Dim along = index.back() - paddingBefore(k);
    return elementOr(matrices,
                     chain({index.drop_back(packedRank()),
                            {along - min(k, 0), along + max(k, 0)}}),
                     {along, lengthOf(k) - 1 - along}, fill);
  }

  /// An element of the matrices that have these diagonals.
  Scalar unpack(const Tensor &diagonals, Index index,
                const Scalar &fill) const {
    const Dim &row = index.end()[-2], &column = index.back();
    Dim k = column - row;
    return elementOr(diagonals,
                     packed(index.drop_back(2), high - k,
                            min(row, column) + paddingBefore(k)),
                     {k - low, high - k}, fill);
  }

private:
  void readOffsets(const Tensor &k) {
    Axes offsets = b.constants(k, "k");
    if (k.rank() > 1 || offsets.empty() || offsets.size() > 2 ||
        offsets.front() > offsets.back())
      b.fail("k must be one offset, or the lowest and the highest");
    low = offsets.front();
    high = offsets.back();
  }

  void readAlignment(StringRef align) {
    auto [above, below] = align.split('_');
    rightAbove = above == "RIGHT";
    rightBelow = below == "RIGHT";
  }

  Dims packed(ArrayRef<Dim> batch, const Dim &diagonal,
              const Dim &along) const {
    return low == high ? chain({batch, along})
                       : chain({batch, {diagonal, along}});
  }

  Dim lengthOf(const Dim &k) const {
    return min(rows + min(k, 0), columns - max(k, 0));
  }

  Dim paddingBefore(const Dim &k) const {
    if (low == high)
      return 0;
    Dim isAbove = min(max(k, 0), 1);
    return (isAbove * rightAbove + (1 - isAbove) * rightBelow) *
           (longest - lengthOf(k));
  }

  TensorBuilder &b;
  int64_t low = 0, high = 0;
  bool rightAbove = false, rightBelow = false;
  Dim rows, columns, longest;
};

template <typename Op> Tensor paddingOf(TensorBuilder &b, Op op) {
  if constexpr (requires { op.getPaddingValue(); })
    return b.get(op.getPaddingValue(), 0, "padding_value");
  else
    return b.full({}, dtypeOf(op), 0);
}

/// A size of -1 is the least that fits, and two of them make a square.
template <typename Op>
Dims matrixShape(TensorBuilder &b, Op op, const std::pair<Dim, Dim> &least) {
  Dim rows = -1, columns = -1;
  if constexpr (requires { op.getNumRows(); }) {
    rows = b.dim(b.get(op.getNumRows(), 0, "num_rows"), "num_rows");
    columns = b.dim(b.get(op.getNumCols(), 0, "num_cols"), "num_cols");
    b.require({rows + 1, columns + 1}, "a size cannot be below -1");
  }
  Dim square = b.isNegative(rows) * b.isNegative(columns);
  auto resolve = [&](const Dim &given, const Dim &own, const Dim &other) {
    return b.toSize(given + b.isNegative(given) * (own + 1) +
                    square * max(other - own, 0));
  };
  return {resolve(rows, least.first, least.second),
          resolve(columns, least.second, least.first)};
}

Dims requireDiagonals(Band &band, const Tensor &diagonals,
                      const Dims &matrices) {
  return diagonals.builder().requireSameShape(
      diagonals.shape(), band.fit(matrices), "diagonals of shape ",
      diagonals.shape(), " do not fit matrices of shape ", matrices);
}

template <typename Op> Tensor lowerMatrixDiag(TensorBuilder &b, Op op) {
  Tensor diagonals = b.get(op.getDiagonal()), padding = paddingOf(b, op);
  Band band(b, op);
  requireRank(diagonals, band.packedRank());
  Dims shape = chain({ArrayRef(diagonals.shape()).drop_back(band.packedRank()),
                      matrixShape(b, op, band.leastMatrix(diagonals.dim(-1)))});
  requireDiagonals(band, diagonals, shape);
  return b.map(shape, diagonals.dtype(), [&](Index index) {
    return band.unpack(diagonals, index, padding());
  });
}

template <typename Op> Tensor lowerMatrixDiagPart(TensorBuilder &b, Op op) {
  Tensor input = b.get(op.getInput()), padding = paddingOf(b, op);
  Band band(b, op);
  band.requireInside(input);
  return b.map(band.fit(input.shape()), input.dtype(),
               [&](Index index) { return band.pack(input, index, padding()); });
}

template <typename Op> Tensor lowerMatrixSetDiag(TensorBuilder &b, Op op) {
  Tensor input = b.get(op.getInput()), diagonals = b.get(op.getDiagonal());
  Band band(b, op);
  band.requireInside(input);
  requireDiagonals(band, diagonals, input.shape());
  return b.map(input.shape(), input.dtype(), [&](Index index) {
    return band.unpack(diagonals, index, input(index));
  });
}

Tensor lowerMatrixBandPart(TensorBuilder &b, tf::MatrixBandPartOp op) {
  Tensor input = b.get(op.getInput());
  requireRank(input, 2);
  // A negative count keeps the whole triangle.
  auto reach = [&](Value count, StringRef role, const Dim &size) {
    Dim given = b.dim(b.get(count, 0, role), role);
    b.require(size - given, role, " is ", given, ", which is beyond shape ",
              input.shape());
    return b.toSize(max(given, 0) + b.isNegative(given) * size);
  };
  Dim lower = reach(op.getNumLower(), "num_lower", input.dim(-2));
  Dim upper = reach(op.getNumUpper(), "num_upper", input.dim(-1));
  Type i64 = b.builder.getI64Type();
  return b.map(input.shape(), input.dtype(), [&](Index index) {
    Dim k = index.back() - index.end()[-2];
    return select(b.scalar(min(k + lower, upper - k), i64) < 0, 0,
                  input(index));
  });
}

Tensor lowerDiag(TensorBuilder &b, tf::DiagOp op) {
  Tensor diagonal = b.get(op.getDiagonal()), flat = flatten(diagonal);
  requireRank(diagonal, 1);
  Tensor matrix = b.map({flat.size(), flat.size()}, flat.dtype(), [&](Index i) {
    return select(b.scalar(i[0] - i[1], b.builder.getI64Type()) == 0,
                  flat(i[0]), 0);
  });
  return b.reshape(matrix, chain({diagonal.shape(), diagonal.shape()}));
}

Tensor lowerDiagPart(TensorBuilder &b, tf::DiagPartOp op) {
  Tensor input = b.get(op.getInput());
  requireRank(input, 2);
  ArrayRef<Dim> whole = input.shape();
  Dims shape =
      b.requireSameShape(Dims(whole.take_front(whole.size() / 2)),
                         Dims(whole.drop_front(whole.size() / 2)),
                         "the halves of shape ", input.shape(), " differ");
  return b.map(shape, input.dtype(),
               [&](Index index) { return input(chain({index, index})); });
}

} // namespace

void addDiagonalLowerings(Lowerings &l) {
  l.add<tf::DiagOp>(lowerDiag);
  l.add<tf::DiagPartOp>(lowerDiagPart);
  l.add<tf::MatrixBandPartOp>(lowerMatrixBandPart);
  l.add<tf::MatrixDiagOp, tf::MatrixDiagV2Op, tf::MatrixDiagV3Op>(
      [](TensorBuilder &b, auto op) { return lowerMatrixDiag(b, op); });
  l.add<tf::MatrixDiagPartOp, tf::MatrixDiagPartV2Op, tf::MatrixDiagPartV3Op>(
      [](TensorBuilder &b, auto op) { return lowerMatrixDiagPart(b, op); });
  l.add<tf::MatrixSetDiagOp, tf::MatrixSetDiagV2Op, tf::MatrixSetDiagV3Op>(
      [](TensorBuilder &b, auto op) { return lowerMatrixSetDiag(b, op); });
}

} // namespace kiln::lowering
