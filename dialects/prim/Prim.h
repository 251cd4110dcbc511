#pragma once

#include "dialects/prim/Dim.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include "dialects/prim/PrimDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/prim/PrimAttrs.h.inc"

namespace kiln::prim {

bool isTensorType(mlir::Type type);
mlir::RankedTensorType tensorType(llvm::ArrayRef<Dim> shape,
                                  mlir::Type element);
Dims shapeOf(mlir::Type tensor);
inline Dims shapeOf(mlir::Value tensor) { return shapeOf(tensor.getType()); }
/// The type of an element, or of a tensor's elements, inside a kernel, where
/// integers are signless. A complex number is an integer that holds both parts,
/// the real one in its low half. Anything else, such as a string, is a 64-bit
/// handle.
mlir::Type scalarTypeOf(mlir::Type type);
/// The bytes that one element takes in memory. A boolean takes one.
int64_t elementBytes(mlir::Type type);
Dim byteSize(mlir::Type tensor);

/// The variable that stands for an i64 value in index expressions. That of a
/// loop index knows its extent.
Dim variableFor(mlir::Value value);
mlir::Value valueOf(const Atom &variable);

/// Convert between the variables of `variableFor` and numbered ones.
Dims bindVariables(llvm::ArrayRef<Dim> exprs, mlir::ValueRange variables);
std::pair<Dims, llvm::SmallVector<mlir::Value>>
unbindVariables(llvm::ArrayRef<Dim> exprs);

/// Calls `visit` on each symbol in the attributes and result types of `op` and
/// of the ops inside it, and in the types of their operands.
void forEachSymbol(mlir::Operation *op,
                   llvm::function_ref<void(const Atom &)> visit);

/// What an op reads when it mentions a symbol, and writes when it sets one.
struct SymbolResource : mlir::SideEffects::Resource::Base<SymbolResource> {
  llvm::StringRef getName() final { return "symbols"; }
};

using Effects = llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance>;
/// Adds a read if `forEachSymbol` finds any symbol.
void addSymbolReads(mlir::Operation *op, Effects &effects);

template <typename Op>
struct ReadsSymbols : mlir::OpTrait::TraitBase<Op, ReadsSymbols> {
  void getEffects(Effects &effects) {
    addSymbolReads(this->getOperation(), effects);
  }
};

/// Checks that every "{N}" of a run-time message has a detail to stand for.
mlir::LogicalResult verifyMessage(mlir::Operation *op, llvm::StringRef message,
                                  size_t numDetails);

/// The syntax `[s0, s1 + 1]`, for `custom<Dims>`.
mlir::ParseResult parseDims(mlir::AsmParser &parser, DimsAttr &dims);
void printDims(mlir::AsmPrinter &printer, mlir::Operation *, DimsAttr dims);

} // namespace kiln::prim

#include "dialects/prim/PrimInterfaces.h.inc"
#define GET_OP_CLASSES
#include "dialects/prim/PrimOps.h.inc"

namespace kiln::prim {

/// Whether `op` computes a tensor: whether it is a map or a scatter.
inline bool isStage(mlir::Operation *op) {
  return llvm::isa_and_nonnull<MapOp, ScatterOp>(op);
}

/// Whether `op` is a scatter whose first loop runs in order.
inline bool isOrdered(mlir::Operation *op) {
  auto scatter = llvm::dyn_cast_or_null<ScatterOp>(op);
  return scatter && scatter.getOrdered();
}

/// The map or scatter that `op` is inside, if any.
LoopsOp enclosingStage(mlir::Operation *op);

/// Gives a new op its block, and moves the builder into it.
void enterBody(mlir::OpBuilder &builder, LoopsOp op);

/// Copies the body of `op`, but for its terminator, to the builder's position,
/// with `index` in place of the loop indices. Returns the yielded value.
mlir::Value inlineBody(mlir::OpBuilder &builder, LoopsOp op,
                       llvm::ArrayRef<Dim> index);

} // namespace kiln::prim
