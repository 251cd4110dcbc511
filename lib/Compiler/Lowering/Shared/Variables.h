// Reading and writing variables.

#pragma once

#include "dialects/tf/VariableOps.h"
#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// "variable 'w'", or "the variable" if each run gives the program its own.
std::string describeVariable(tf::VarHandleOp handle);

/// The handle behind `resource`, whose variable must hold `dtype`, if given.
tf::VarHandleOp handleOf(TensorBuilder &b, mlir::Value resource,
                         mlir::Type dtype = {});

enum class Access { Snapshot, Invariant, Lock };

Tensor readVariable(TensorBuilder &b, tf::VarHandleOp handle,
                    Access access = Access::Snapshot);
void writeVariable(TensorBuilder &b, tf::VarHandleOp handle,
                   const Tensor &value);

/// Replaces the values of some variables by what `update` makes of them, in one
/// atomic step. A scatter into a value is in place, so nothing may fail in or
/// after the first scatter: that would leave a variable half updated.
void updateVariables(
    TensorBuilder &b, mlir::ValueRange resources, mlir::Type dtype,
    llvm::function_ref<void(llvm::MutableArrayRef<Tensor>)> update);
void updateVariable(TensorBuilder &b, mlir::Value resource, mlir::Type dtype,
                    llvm::function_ref<Tensor(const Tensor &)> update);

/// A map over `tensor` that may overwrite its memory. `element` is given the
/// index and the old element there.
Tensor mapInPlace(TensorBuilder &b, const Tensor &tensor,
                  llvm::function_ref<Scalar(Index, const Scalar &)> element);

/// `indices`, after failing the run unless each is within its bound. There is
/// one bound for all, or one for each position along the last axis.
Tensor checkIndices(TensorBuilder &b, const Tensor &indices,
                    llvm::ArrayRef<Dim> bounds);

} // namespace kiln::lowering
