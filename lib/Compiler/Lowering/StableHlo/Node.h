// What the lowerings of StableHLO's ops are given. Nothing has verified the
// module, so each accessor fails unless the op has what is asked for.

#pragma once

#include "lib/Compiler/Lowering/Shared/HostOp.h"
#include "lib/Compiler/Lowering/StableHlo/Module.h"

namespace kiln::lowering::hlo {

using Scalars = llvm::SmallVector<Scalar>;

/// One call of a function.
struct Frame {
  TensorBuilder &b;
  const Module &module;
  /// How many more ops the whole module may lower to.
  int64_t &fuel;
  /// How many calls and regions are around the op in hand.
  int depth = 0;
  llvm::DenseMap<mlir::Value, Tensor> tensors =
      llvm::DenseMap<mlir::Value, Tensor>();
};

/// The results of a region, given its arguments.
Tensors run(Frame &frame, mlir::Region &region,
            llvm::ArrayRef<Tensor> arguments);
/// The same for a region of scalars, inside an `ElementFn`.
Scalars evaluate(Frame &frame, mlir::Region &region,
                 llvm::ArrayRef<Scalar> arguments);

class Node {
public:
  Node(Frame &frame, mlir::Operation *op) : b(frame.b), frame(frame), op(op) {}

  /// Fails unless `holds`, which the specification requires.
  void expect(bool holds) const;
  /// The same, now or at run time, for sizes that must not be negative.
  void expectSizes(llvm::ArrayRef<Dim> conditions) const;
  Dims expectShape(const Dims &a, const Dims &b) const;

  const Tensor &input(size_t number) const;
  const Tensor &input(size_t number, int64_t rank) const;
  /// The declared type of a result, in its module's context.
  mlir::RankedTensorType type(size_t result = 0) const;
  mlir::Type dtype(size_t result = 0) const { return dtypeOf(type(result)); }
  mlir::Type dtypeOf(mlir::Type declared) const;
  /// The sizes in input `number`, or the declared ones if there is no such
  /// input.
  Dims shapeFrom(size_t number) const;

  template <typename Kind> Kind attribute(llvm::StringRef name) const {
    auto value = op->getAttrOfType<Kind>(name);
    expect(value != nullptr);
    return value;
  }
  int64_t integer(llvm::StringRef name) const;
  int64_t axis(llvm::StringRef name, int64_t rank) const;
  /// Empty if this version of the op lacks the attribute.
  Axes integers(llvm::StringRef name) const;
  Dims sizes(llvm::StringRef name, size_t count) const;
  /// Distinct, and each below `rank`.
  Axes axes(llvm::StringRef name, int64_t rank) const;
  void expectAxes(llvm::ArrayRef<int64_t> axes, int64_t rank) const;

  mlir::Region &region(size_t number) const;
  mlir::Region &function(mlir::Attribute name) const;
  /// The one result of a region of scalars.
  Scalar apply(mlir::Region &region, llvm::ArrayRef<Scalar> arguments) const;

  TensorBuilder &b;
  Frame &frame;
  mlir::Operation *op;
  /// Empty for an op in a region of scalars.
  Tensors inputs;
};

/// Lowerings, by `kindOf` their ops, or by the targets of custom calls.
struct Rules {
  using OfScalars = std::function<Scalar(const Node &, llvm::ArrayRef<Scalar>)>;

  template <typename Lower>
  void add(std::initializer_list<llvm::StringRef> kinds, Lower lower) {
    for (llvm::StringRef kind : kinds)
      ofTensors[kind] = [lower](const Node &n) { return Tensors{lower(n)}; };
  }

  llvm::StringMap<std::function<Tensors(const Node &)>> ofTensors;
  /// With the number of operands.
  llvm::StringMap<std::pair<size_t, OfScalars>> ofScalars;
};

void addElementRules(Rules &rules);
void addIndexingRules(Rules &rules);
void addLayoutRules(Rules &rules);
void addProductRules(Rules &rules);
void addProgramRules(Rules &rules);
void addReductionRules(Rules &rules);

Tensors tensorsOf(llvm::ArrayRef<Lowered> values);
/// The axes below `rank` that are in none of the lists, in order.
Axes otherAxes(int64_t rank,
               std::initializer_list<llvm::ArrayRef<int64_t>> lists);
Dims pick(Index all, llvm::ArrayRef<int64_t> axes);
/// The reverse of `b.transpose(tensor, order)`.
Tensor transposeBack(const Tensor &tensor, llvm::ArrayRef<int64_t> order);
/// `tensor`, with `value` before, after and between its elements.
Tensor pad(const Tensor &tensor, const Tensor &value, const Dims &low,
           const Dims &high, const Dims &interior);

} // namespace kiln::lowering::hlo
