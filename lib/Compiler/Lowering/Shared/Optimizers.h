// Applies an optimiser's rule to variables, whole or by rows.

#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// One element of each input of an optimiser op, by the input's name. A rule
/// assigns the new values of the variable and its slots.
class Step {
public:
  explicit Step(mlir::Operation *op) : op(op) {}

  void add(llvm::StringRef name, const Scalar &element) {
    elements.try_emplace(name, element);
  }
  Scalar &operator[](llvm::StringRef name) {
    return elements.find(name)->second;
  }
  bool has(llvm::StringRef name) const { return elements.contains(name); }
  bool flag(llvm::StringRef attribute) const {
    return op->getAttrOfType<mlir::BoolAttr>(attribute).getValue();
  }

private:
  mlir::Operation *op;
  llvm::StringMap<Scalar> elements;
};

using Rule = void (*)(Step &);

/// Lowers an op whose inputs are a variable, its slots (state such as
/// momentum), a gradient, scalars and perhaps `indices`. With `indices`, rows
/// are updated in order.
void applyRule(TensorBuilder &b, mlir::Operation *op, Rule rule);

} // namespace kiln::lowering
