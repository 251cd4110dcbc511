// How the work of a kernel is shared among the blocks and threads of a GPU.

#pragma once

#include "dialects/exec/Exec.h"
#include "runtime/Gpu/Kernel.h"

namespace kiln::codegen::gpu {

class BlockEmitter;

constexpr int64_t kThreads = 256;

struct Schedule {
  llvm::StringRef name;
  int64_t threads;
  Dim blocks;
  std::function<void(BlockEmitter &)> emit;
  Dim scratchBytes;
  /// Whether a thread may access global memory that another thread writes. If
  /// so, the buffers that are written cannot be marked `noalias`.
  bool sharesResults = false;
};

/// Merges the kernel's loops, and returns the first of the schedules below that
/// fits it.
Schedule scheduleOf(exec::KernelOp kernel);

/// For a stitched kernel: each block takes one row through all the stages.
Schedule scheduleRows(exec::KernelOp kernel);
/// A sum by index: a thread for each update, which is atomic.
std::optional<Schedule> scheduleAtomics(prim::LoopsOp stage);
/// A matrix product or a convolution, in tiles of shared memory and of
/// registers.
std::optional<Schedule> scheduleContraction(prim::LoopsOp stage);
/// Several threads for each element of a long reduction.
std::optional<Schedule> scheduleReduction(prim::LoopsOp stage);
/// A tile passes through shared memory, so that reads and writes both coalesce.
std::optional<Schedule> scheduleTranspose(prim::LoopsOp stage);
/// A thread for each element, or for a few neighbours.
Schedule scheduleElements(prim::LoopsOp stage);

/// What the host needs to launch a kernel. Sizes are in the kernel's symbols.
struct Launch {
  explicit Launch(exec::KernelOp kernel);

  /// The runtime's description of the kernel, with its function left unset.
  runtime::GpuKernel kernel;
  Dim blocks, scratchBytes;
  /// Rows, columns and depth, if the kernel has a `product`.
  Dims productSizes;
};

llvm::SmallVector<prim::CheckOp> checksOf(exec::KernelOp kernel);

} // namespace kiln::codegen::gpu
