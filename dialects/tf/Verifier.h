#pragma once

#include "dialects/tf/OpDef.h"

#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/Operation.h"

namespace kiln::tf {

using EmitError = llvm::function_ref<mlir::InFlightDiagnostic()>;

/// How many of `total` tensors each argument stands for, or nothing if they do
/// not add up. Without `segments`, the variadic arguments share them equally.
llvm::SmallVector<int64_t> countTensors(llvm::ArrayRef<ArgDef> args,
                                        int64_t total,
                                        mlir::Attribute segments);

/// Checks that `op` has no unknown attribute, that each string is one of its
/// choices, that tensors which name one type attribute have one dtype, and that
/// no result's type contradicts `ResultShapes`.
mlir::LogicalResult verifyDeclaration(mlir::Operation *op);

/// Fails if the dictionary `given` has a name that is not `known`.
mlir::LogicalResult
refuseUnknownProperties(mlir::Attribute given,
                        llvm::ArrayRef<llvm::StringRef> known,
                        EmitError emitError);

/// An op's lowering is its only shape inference, and the lowerings depend on
/// this dialect. So they lend that to the verifier through this interface.
struct ResultShapes : mlir::DialectInterface::Base<ResultShapes> {
  using Base::Base;

  /// Fails, with an error, if a result of `op` cannot have its declared shape.
  virtual mlir::LogicalResult verify(mlir::Operation *op) const = 0;
};

} // namespace kiln::tf
