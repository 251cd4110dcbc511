#include "dialects/tf/MatrixOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// A tensor, with a letter for each axis before and after "...", which stands
/// for axes that broadcast.
struct Labelled {
  Tensor tensor;
  StringRef before, after;
  bool hasEllipsis = false;

  ArrayRef<Dim> batchOf(ArrayRef<Dim> all) const {
    return all.drop_front(before.size()).drop_back(after.size());
  }
  /// Pairs each letter with its axis's entry in `all`.
  SmallVector<std::pair<char, Dim>> labelsOf(ArrayRef<Dim> all) const {
    SmallVector<std::pair<char, Dim>> pairs;
    for (auto [label, entry] : llvm::zip(before, all))
      pairs.emplace_back(label, entry);
    for (auto [label, entry] : llvm::zip(after, all.take_back(after.size())))
      pairs.emplace_back(label, entry);
    return pairs;
  }
};

Labelled parseLabels(TensorBuilder &b, StringRef text,
                     const Tensor &tensor = {}) {
  auto [before, after] = text.split("...");
  Labelled result{tensor, before, after, before.size() != text.size()};
  if (before.contains('.') || after.contains('.'))
    b.fail("'", text, "' is not a list of labels");
  int64_t count = static_cast<int64_t>(before.size() + after.size());
  if (tensor &&
      (result.hasEllipsis ? tensor.rank() < count : tensor.rank() != count))
    b.fail("labels '", text, "' do not fit shape ", tensor.shape());
  return result;
}

/// The sum, over the labels that `output` lacks, of the product of the inputs.
class Einsum {
public:
  Einsum(TensorBuilder &b, ArrayRef<Labelled> inputs, const Labelled &output)
      : b(b), inputs(inputs), output(output) {
    for (const Labelled &input : inputs)
      measure(input);
    if (!batch.empty() && !output.hasEllipsis)
      b.fail("the output needs '...' for the batch dimensions ", batch);
    for (char label : sizes.keys())
      if (!output.before.contains(label) && !output.after.contains(label))
        summed.push_back(label);
  }

  Tensor lower() {
    Dims shape = sizesOf(output.before);
    shape.append(batch);
    shape.append(sizesOf(output.after));
    return b.map(shape, inputs.front().tensor.dtype(),
                 [&](Index index) { return element(index); });
  }

private:
  using Positions = DenseMap<int, Dim>;

  void measure(const Labelled &input) {
    batch = b.broadcastShapes(batch, Dims(input.batchOf(input.tensor.shape())));
    for (const auto &[label, size] : input.labelsOf(input.tensor.shape())) {
      Dim &known = sizes.try_emplace(label, size).first->second;
      known =
          b.requireEqual(known, size, "shapes ", inputs.front().tensor.shape(),
                         " and ", inputs.back().tensor.shape(),
                         " do not fit: size ", known, " meets size ", size);
    }
  }

  Dims sizesOf(StringRef labels) {
    return llvm::map_to_vector<4>(labels, [&](char label) {
      if (!sizes.contains(label))
        b.fail("no input has the label '", std::string(1, label), "'");
      return sizes[label];
    });
  }

  Scalar element(Index outer) {
    // A label that the output repeats puts the result on a diagonal.
    Positions positions;
    Dim offDiagonal;
    for (const auto &[label, position] : output.labelsOf(outer))
      offDiagonal += isNonZero(
          positions.try_emplace(label, position).first->second - position);
    Scalar sum = b.reduce(Combiner::Sum, sizesOf(summed), [&](Index inner) {
      for (auto [label, position] : llvm::zip(summed, inner))
        positions[label] = position;
      Scalar first = factor(inputs.front(), positions, outer);
      return inputs.size() == 1
                 ? first
                 : first * factor(inputs.back(), positions, outer);
    });
    return select(b.scalar(offDiagonal, b.builder.getI64Type()) == 0, sum, 0);
  }

  Scalar factor(const Labelled &input, const Positions &positions,
                Index outer) {
    auto at = [&](char label) { return positions.at(label); };
    Dims index = llvm::map_to_vector<4>(input.before, at);
    index.append(b.broadcastIndex(Dims(input.batchOf(input.tensor.shape())),
                                  output.batchOf(outer), batch));
    llvm::append_range(index, llvm::map_range(input.after, at));
    return input.tensor(index);
  }

  TensorBuilder &b;
  ArrayRef<Labelled> inputs;
  const Labelled &output;
  llvm::MapVector<int, Dim> sizes;
  Dims batch;
  std::string summed;
};

Tensor matmul(TensorBuilder &b, const Tensor &x, const Tensor &y,
              bool transposeX, bool transposeY) {
  if (x.rank() < 2 || y.rank() < 2)
    b.fail("shapes ", x.shape(), " and ", y.shape(),
           " must both be of matrices");
  return Einsum(b,
                {parseLabels(b, transposeX ? "...km" : "...mk", x),
                 parseLabels(b, transposeY ? "...nk" : "...kn", y)},
                parseLabels(b, "...mn"))
      .lower();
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

Tensor lowerEinsum(TensorBuilder &b, tf::EinsumOp op) {
  auto [left, right] = op.getEquation().split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (!op.getEquation().contains("->") ||
      terms.size() != op.getInputs().size() || terms.size() > 2)
    b.fail("'", op.getEquation(), "' is not an equation for ",
           op.getInputs().size(), " inputs");
  SmallVector<Labelled, 2> inputs;
  for (auto [term, input] : llvm::zip(terms, op.getInputs()))
    inputs.push_back(parseLabels(b, term, b.get(input)));
  return Einsum(b, inputs, parseLabels(b, right)).lower();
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

} // namespace

void addMatrixLowerings(Lowerings &lowerings) {
  lowerings.add<tf::MatMulOp>(lowerMatMul);
  lowerings.add<tf::EinsumOp>(lowerEinsum);
  lowerings.add<tf::BatchMatMulOp, tf::BatchMatMulV2Op, tf::BatchMatMulV3Op>(
      [](TensorBuilder &b, auto op) { return lowerBatchMatMul(b, op); });
  lowerings.add<tf::CrossOp>(lowerCross);
}

} // namespace kiln::lowering
