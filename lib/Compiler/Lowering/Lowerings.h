#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringMap.h"

namespace kiln::lowering {

/// The lowering of each op, by name.
class Lowerings {
public:
  using Lower = std::function<void(TensorBuilder &, mlir::Operation *)>;

  /// Every family's lowerings.
  static const Lowerings &all();

  /// `lower(builder, op)` returns a result, a range of them, or nothing.
  template <typename... Ops, typename Function> void add(Function lower) {
    (addOne<Ops>(lower, byName), ...);
  }

  /// `function` takes an element of each operand.
  template <typename... Ops, typename Function>
  void addElementwise(Function function) {
    add<Ops...>([function](TensorBuilder &b, mlir::Operation *op) {
      auto x = b.get(op->getOperands());
      if constexpr (std::is_invocable_v<Function, Scalar>)
        return b.elementwise(function, x[0]);
      else
        return b.elementwise(function, x[0], x[1]);
    });
  }

  /// A lowering for when the op's first operand is a list or an optional.
  template <typename Op, typename Function>
  void addForVariants(Function lower) {
    addOne<Op>(lower, forVariants);
  }

  const Lower *find(mlir::Operation *op) const;

private:
  template <typename Op, typename Function>
  void addOne(Function lower, llvm::StringMap<Lower> &table) {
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
};

/// The dtype of a value of the tf dialect.
inline mlir::Type dtypeOf(mlir::Value value) {
  return mlir::getElementTypeOrSelf(value);
}

} // namespace kiln::lowering
