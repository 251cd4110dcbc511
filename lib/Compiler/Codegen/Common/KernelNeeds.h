// What a kernel and the host code that launches it must agree on.

#pragma once

#include "dialects/exec/Exec.h"
#include "lib/Compiler/Codegen/Common/Target.h"

namespace kiln::codegen {

/// The tensors that a launch passes memory for, in order.
llvm::SmallVector<mlir::Value> buffersOf(exec::KernelOp kernel);

/// The tensors of a stitched kernel that exist for one row only.
struct ScratchLayout {
  explicit ScratchLayout(exec::KernelOp kernel);

  /// Each tensor, and its byte offset in a worker's scratch.
  llvm::SmallVector<std::pair<mlir::Value, Dim>> tensors;
  Dim bytes;
};

/// A rough count of the cycles that one core would take.
Dim cyclesOf(prim::LoopsOp stage, const Target &target);
Dim cyclesOf(exec::KernelOp kernel, const Target &target);

/// What `KernelLaunch` reports.
Dim flopsOf(exec::KernelOp kernel);
Dim trafficOf(exec::KernelOp kernel);

/// Checks that the back ends can emit everything in the kernel.
mlir::LogicalResult checkEmittable(exec::KernelOp kernel);

} // namespace kiln::codegen
