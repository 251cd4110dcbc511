// The steps of memory planning, in the order in which they run.

#pragma once

#include "dialects/exec/Exec.h"

namespace kiln::transforms {

/// Gives every tensor of a host function a buffer of its own, except that a
/// scatter reuses its destination's buffer if nothing else can refer to it.
mlir::LogicalResult bufferize(mlir::func::FuncOp function,
                              mlir::SymbolTable &kernels);

/// Replaces the buffers that only kernels see, and whose size is known on
/// entry, by slots of one arena for each device. Buffers that are never live
/// together share a slot.
void assignSlots(mlir::func::FuncOp function);

/// Adds the retains and releases of the remaining buffers.
void countReferences(mlir::func::FuncOp function);

/// The last op of the defining block that uses `value`, itself or in a region.
/// Null if nothing does.
mlir::Operation *lastUseOf(mlir::Value value);

/// Whether only launches and `exec.read_dims` use a buffer, apart from
/// `except`. Nothing can then hold a second reference to it.
bool staysLocal(mlir::Value buffer, mlir::Operation *except = nullptr);

} // namespace kiln::transforms
