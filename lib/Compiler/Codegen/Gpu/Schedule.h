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
  /// Whether a thread may use memory that another writes, other than shared.
  bool sharesResults = false;
};

/// Merges the kernel's loops, and chooses the first of those below that fits.
Schedule scheduleOf(exec::KernelOp kernel);

/// A block takes a row through all the stages.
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

/// What the host needs to know, in the kernel's symbols.
struct Launch {
  explicit Launch(exec::KernelOp kernel);

  /// All but its function.
  runtime::GpuKernel kernel;
  Dim blocks, scratchBytes;
  /// Rows, columns and depth, if the kernel has a `product`.
  Dims productSizes;
};

llvm::SmallVector<prim::CheckOp> checksOf(exec::KernelOp kernel);

} // namespace kiln::codegen::gpu
