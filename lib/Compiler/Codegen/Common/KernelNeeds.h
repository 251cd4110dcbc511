// What a kernel and the host code that launches it must agree on.

#pragma once

#include "dialects/exec/Exec.h"
#include "lib/Compiler/Codegen/Common/Target.h"

namespace kiln::codegen {

/// The tensors that a launch passes memory for, in order.
llvm::SmallVector<mlir::Value> buffersOf(exec::KernelOp kernel);

/// Where a stitched kernel keeps its intermediate tensors. Only the current row
/// of each exists, in the worker's scratch memory.
struct ScratchLayout {
  explicit ScratchLayout(exec::KernelOp kernel);

  /// Each tensor, and its byte offset in a worker's scratch.
  llvm::SmallVector<std::pair<mlir::Value, Dim>> tensors;
  Dim bytes;
};

/// A rough count of the cycles that one core would take.
Dim cyclesOf(prim::LoopsOp stage, const Target &target);
Dim cyclesOf(exec::KernelOp kernel, const Target &target);

/// The floating-point operations and the bytes of memory traffic of one launch,
/// which a profile reports in `KernelLaunch`.
Dim flopsOf(exec::KernelOp kernel);
Dim trafficOf(exec::KernelOp kernel);

/// Checks that the back ends can emit everything in the kernel.
mlir::LogicalResult checkEmittable(exec::KernelOp kernel);

} // namespace kiln::codegen
