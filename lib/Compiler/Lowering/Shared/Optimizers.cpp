#include "lib/Compiler/Lowering/Shared/Optimizers.h"

#include "dialects/tf/OpDef.h"
#include "lib/Compiler/Lowering/Shared/Variables.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

class Optimizer {
public:
  Optimizer(TensorBuilder &b, Operation *op, Rule rule)
      : b(b), op(op), rule(rule) {
    const tf::OpDef &def = *tf::findOpDef(op->getName().stripDialect());
    for (auto [input, operand] : llvm::zip(def.inputs, op->getOperands())) {
      if (isa<tf::ResourceType>(getElementTypeOrSelf(operand)))
        variables.push_back(input.name);
      else if (input.name == "indices")
        indices = b.get(operand, 1, input.name);
      else if (input.name == "grad" || input.name == "delta")
        gradient = b.get(operand);
      else
        scalars.emplace_back(input.name, b.get(operand, 0, input.name));
    }
  }

  void apply() {
    if (!isa<FloatType, ComplexType>(gradient.dtype()))
      throw UnsupportedDType{gradient.dtype()};
    updateVariables(b, op->getOperands().take_front(variables.size()),
                    gradient.dtype(), [&](MutableArrayRef<Tensor> values) {
                      unifyShapes(values);
                      indices ? applyToRows(values) : applyToAll(values);
                    });
  }

private:
  /// The old element of the variable or slot with that number.
  using Old = function_ref<Scalar(size_t)>;

  void unifyShapes(MutableArrayRef<Tensor> values) {
    Dims shape = values[0].shape();
    for (auto [name, slot] : llvm::drop_begin(llvm::zip(variables, values)))
      slot = withShape(slot, shape, name);
    if (indices) {
      if (shape.empty())
        b.fail("a scalar has no rows to update");
      shape.front() = indices.dim(0);
    }
    gradient = withShape(gradient, shape, "the gradient");
  }

  Tensor withShape(const Tensor &tensor, const Dims &shape, StringRef role) {
    b.requireSameShape(shape, tensor.shape(), role, " must have shape ", shape,
                       ", not ", tensor.shape());
    return b.reshape(tensor, shape);
  }

  /// The new elements, for the gradient at `index`.
  Step stepAt(Index index, Old old) const {
    Step step(op);
    for (auto [i, name] : llvm::enumerate(variables))
      step.add(name, old(i));
    for (const auto &[name, tensor] : scalars)
      step.add(name, tensor());
    step.add("grad", gradient(index));
    rule(step);
    return step;
  }

  /// Updates the variable first, and then its slots from last to first. No old
  /// value is then read after its own update, which would force a copy.
  void applyToAll(MutableArrayRef<Tensor> values) const {
    SmallVector<Tensor> before(values.begin(), values.end());
    for (size_t turn = 0; turn < values.size(); ++turn) {
      size_t which = turn ? values.size() - turn : 0;
      values[which] =
          mapInPlace(b, before[which], [&](Index index, const Scalar &own) {
            return stepAt(index, [&](size_t i) {
              return i == which ? own : before[i](index);
            })[variables[which]];
          });
    }
  }

  static Dims withRow(Index index, const Dim &row) {
    Dims result(index);
    result.front() = row;
    return result;
  }

  /// What the variable and each slot become for each row of the gradient, with
  /// the rows for one gradient together. A repeated index starts from what its
  /// previous occurrence left.
  Tensor updateRows(ArrayRef<Tensor> values) const {
    Type i64 = b.builder.getI64Type();
    Tensor previous =
        b.callHost("PreviousOccurrences", indices, {{indices.shape(), i64}})[0];
    int64_t count = std::ssize(values);
    Dims shape = withRow(gradient.shape(), gradient.dim(0) * count);
    auto update = [&](Index index, ElementFn soFar) {
      Dim row = floorDiv(index[0], count);
      Scalar last = previous(row);
      Dim earlier = b.indexFrom(maximum(last, 0)) * count;
      Step step = stepAt(withRow(index, row), [&](size_t i) {
        return select(last < 0,
                      values[i](withRow(index, b.indexFrom(indices(row)))),
                      soFar(withRow(index, earlier + i)));
      });
      Scalar result = step[variables[0]],
             which = b.scalar(mod(index[0], count), i64);
      for (int64_t i = 1; i < count; ++i)
        result =
            select(which == static_cast<double>(i), step[variables[i]], result);
      return Update{Dims(index), result};
    };
    return b.scan(b.empty(shape, gradient.dtype()), shape, update);
  }

  void applyToRows(MutableArrayRef<Tensor> values) {
    indices = checkIndices(b, b.cast(indices, b.builder.getI64Type()),
                           values[0].dim(0));
    Tensor rows = updateRows(values);
    for (int64_t i = 0; i < values.size(); ++i)
      values[i] =
          b.scan(values[i], gradient.shape(), [&](Index index, ElementFn) {
            return Update{
                withRow(index, b.indexFrom(indices(index[0]))),
                rows(withRow(index, index[0] * std::ssize(values) + i))};
          });
  }

  TensorBuilder &b;
  Operation *op;
  Rule rule;
  SmallVector<StringRef> variables;
  SmallVector<std::pair<StringRef, Tensor>, 8> scalars;
  Tensor gradient, indices;
};

} // namespace

void applyRule(TensorBuilder &b, Operation *op, Rule rule) {
  Optimizer(b, op, rule).apply();
}

} // namespace kiln::lowering
