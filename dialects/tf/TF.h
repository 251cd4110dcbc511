// What all op families share. "dialects/tf/MathOps.h" and its siblings, which
// are generated, declare the ops.

#pragma once

#include "dialects/tf/Nodes.h"
#include "dialects/tf/Verifier.h"
#include "kiln/DType.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/tf/TFDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tf/TFTypes.h.inc"

namespace kiln::tf {

/// On an argument or result of an entry function: the name that users know.
constexpr llvm::StringLiteral kNameAttr = "tf.name";

/// On a `VarHandleOp`: the function never writes the variable.
constexpr llvm::StringLiteral kInvariantAttr = "tf.invariant";

/// On a function of a module that is run as a model: it runs once, when the
/// module is loaded.
constexpr llvm::StringLiteral kInitializerAttr = "tf.initializer";

/// Whether `op` is of this dialect, and its declaration states `fact`.
inline bool is(mlir::Operation *op, Fact fact) {
  return llvm::isa_and_nonnull<TFDialect>(op->getDialect()) &&
         is(op->getName().stripDialect(), fact);
}

mlir::Type elementTypeOf(DType dtype, mlir::MLIRContext *context);
/// The dtype of an element type, or of a tensor type's elements.
std::optional<DType> dtypeOf(mlir::Type type);
/// TensorFlow's name for an element type.
std::string dtypeName(mlir::Type type);

template <typename Op>
struct Declared : mlir::OpTrait::TraitBase<Op, Declared> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifyDeclaration(op);
  }
};

using Effects = llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance>;
void addStatelessEffects(mlir::Operation *op, Effects &effects);

template <typename Op>
struct Stateless : mlir::OpTrait::TraitBase<Op, Stateless> {
  void getEffects(Effects &effects) {
    addStatelessEffects(this->getOperation(), effects);
  }
};

} // namespace kiln::tf
