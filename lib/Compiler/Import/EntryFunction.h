// The function that an imported module is entered through.

#pragma once

#include "kiln/TensorSpec.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace kiln::import {

constexpr llvm::StringLiteral kEntryName = "main";

/// The entry function, or null.
mlir::func::FuncOp entryOf(mlir::ModuleOp module);

/// Convert between a tensor type and a spec, which must have a dtype.
mlir::TensorType typeOf(const TensorSpec &spec, mlir::MLIRContext *context);
TensorSpec specOf(std::string name, mlir::Type type);

/// Makes the type of a function of one block agree with that block.
void updateType(mlir::func::FuncOp function);

/// Gives each argument and result its `tf.name`.
void nameInterface(mlir::func::FuncOp function,
                   llvm::ArrayRef<std::string> arguments,
                   llvm::ArrayRef<std::string> results);

/// Removes the arguments that have no uses. Returns the numbers that the others
/// had.
llvm::SmallVector<size_t> dropUnusedArguments(mlir::func::FuncOp function);

} // namespace kiln::import
