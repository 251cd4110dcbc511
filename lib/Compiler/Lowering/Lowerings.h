#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringMap.h"

namespace kiln::lowering {

/// The lowering of each op, by name.
class Lowerings {
public:
  using Lower = std::function<void(TensorBuilder &, mlir::Operation *)>;
  using Function = std::function<Scalar(llvm::ArrayRef<Scalar>)>;

  /// Every family's lowerings.
  static const Lowerings &all();

  /// `lower(builder, op)` returns a result, a range of them, or nothing.
  template <typename... Ops, typename Lowering>
  void add(const Lowering &lower) {
    (addOne<Ops>(lower, byName), ...);
  }

  /// `formula` takes an element of each operand.
  template <typename... Ops, typename Formula>
  void addElementwise(Formula formula) {
    Function function = [formula](llvm::ArrayRef<Scalar> x) {
      if constexpr (std::is_invocable_v<Formula, Scalar>)
        return formula(x[0]);
      else
        return formula(x[0], x[1]);
    };
    (functions.try_emplace(Ops::getOperationName(), function), ...);
    add<Ops...>([function](TensorBuilder &b, mlir::Operation *op) {
      return b.zip(b.get(op->getOperands()), function);
    });
  }

  /// A lowering for when the op's first operand is a list or an optional.
  template <typename Op, typename Lowering>
  void addForVariants(const Lowering &lower) {
    addOne<Op>(lower, forVariants);
  }

  const Lower *find(mlir::Operation *op) const;
  /// The formula of the elementwise op that TensorFlow calls `op`, or null.
  const Function *findFunction(llvm::StringRef op) const;

private:
  template <typename Op, typename Lowering>
  void addOne(const Lowering &lower, llvm::StringMap<Lower> &table) {
    table[Op::getOperationName()] = [lower](TensorBuilder &b,
                                            mlir::Operation *op) {
      using Result = decltype(lower(b, Op(op)));
      if constexpr (std::is_void_v<Result>) {
        lower(b, Op(op));
      } else if constexpr (std::is_convertible_v<Result, Lowered>) {
        b.set(op->getResult(0), lower(b, Op(op)));
      } else {
        Result results = lower(b, Op(op));
        for (auto [value, result] : llvm::zip(op->getResults(), results))
          b.set(value, result);
      }
    };
  }

  llvm::StringMap<Lower> byName, forVariants;
  llvm::StringMap<Function> functions;
};

/// The dtype of a value of the tf dialect.
inline mlir::Type dtypeOf(mlir::Value value) {
  return mlir::getElementTypeOrSelf(value);
}

} // namespace kiln::lowering
