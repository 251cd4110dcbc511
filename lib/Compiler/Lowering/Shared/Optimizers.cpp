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

  /// The new element of variable `which`, for the gradient at `index`.
  Scalar next(size_t which, Index index, Old old) const {
    Step step(op);
    for (auto [i, name] : llvm::enumerate(variables))
      step.add(name, old(i));
    for (const auto &[name, tensor] : scalars)
      step.add(name, tensor());
    step.add("grad", gradient(index));
    rule(step);
    return step[variables[which]];
  }

  /// Updates the variable first, and then its slots from last to first. No old
  /// value is then read after its own update, which would force a copy.
  void applyToAll(MutableArrayRef<Tensor> values) const {
    SmallVector<Tensor> before(values.begin(), values.end());
    for (size_t turn = 0; turn < values.size(); ++turn) {
      size_t which = turn ? values.size() - turn : 0;
      values[which] =
          mapInPlace(b, before[which], [&](Index index, const Scalar &own) {
            return next(which, index, [&](size_t i) {
              return i == which ? own : before[i](index);
            });
          });
    }
  }

  static Dims withRow(Index index, const Dim &row) {
    Dims result(index);
    result.front() = row;
    return result;
  }

  Dims target(Index index) const {
    return withRow(index, b.indexFrom(indices(index.front())));
  }

  /// For each row of the gradient, the row of `slot` just before that row's
  /// update. For a repeated index, this is what the previous occurrence left.
  /// `met` has the same tensors for the earlier slots.
  Tensor findMet(const Tensor &slot, ArrayRef<Tensor> met,
                 const Tensor &previous) const {
    size_t which = met.size();
    return b.scan(b.empty(gradient.shape(), slot.dtype()), gradient.shape(),
                  [&](Index index, ElementFn soFar) {
                    Scalar last = previous(index.front());
                    Dims earlier =
                        withRow(index, b.indexFrom(maximum(last, 0)));
                    Scalar own = soFar(earlier);
                    Scalar left = next(which, earlier, [&](size_t i) {
                      return i > 0 && i < which ? met[i](earlier) : own;
                    });
                    return Update{Dims(index),
                                  select(last < 0, slot(target(index)), left)};
                  });
  }

  void applyToRows(MutableArrayRef<Tensor> values) {
    Type i64 = b.builder.getI64Type();
    indices = checkIndices(b, b.cast(indices, i64), values[0].dim(0));
    Tensor previous =
        b.callHost("PreviousOccurrences", indices, {{indices.shape(), i64}})[0];
    SmallVector<Tensor> met(1);
    for (const Tensor &slot : values.drop_front())
      met.push_back(findMet(slot, met, previous));
    for (size_t which = 0; which < values.size(); ++which)
      values[which] = b.scan(
          values[which], gradient.shape(), [&](Index index, ElementFn soFar) {
            Dims row = target(index);
            Scalar own = soFar(row);
            return Update{row, next(which, index, [&](size_t i) {
                            return i > 0 && i != which ? met[i](index) : own;
                          })};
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
