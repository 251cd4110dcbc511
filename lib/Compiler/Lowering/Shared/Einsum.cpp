#include "lib/Compiler/Lowering/Shared/Einsum.h"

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

} // namespace

Tensor einsum(TensorBuilder &b, StringRef equation, ArrayRef<Tensor> tensors) {
  auto [left, right] = equation.split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (!equation.contains("->") || terms.size() != tensors.size() ||
      terms.size() > 2)
    b.fail("'", equation, "' is not an equation for ", tensors.size(),
           " inputs");
  SmallVector<Labelled, 2> inputs;
  for (auto [term, tensor] : llvm::zip(terms, tensors))
    inputs.push_back(parseLabels(b, term, tensor));
  return Einsum(b, inputs, parseLabels(b, right)).lower();
}

} // namespace kiln::lowering
