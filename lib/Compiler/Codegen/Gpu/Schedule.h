// How the work of a kernel is shared among the blocks and threads of a GPU.

#pragma once

#include "dialects/exec/Exec.h"
#include "lib/Compiler/Codegen/Gpu/Device.h"
#include "lib/Compiler/Codegen/Gpu/Tuning.h"
#include "lib/Compiler/Passes/Prim/Contraction.h"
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
  /// If not zero, how many blocks a multiprocessor must have registers for.
  int resident = 0;
};

/// Merges the kernel's loops, and returns its tuned schedule, or else the first
/// of the plain ones below that fits it. Absent if its tuning does not fit.
std::optional<Schedule> scheduleOf(exec::KernelOp kernel);

/// For a stitched kernel: each block takes one row through all the stages.
Schedule scheduleRows(exec::KernelOp kernel);
/// A sum by index: a thread for each update, which is atomic.
std::optional<Schedule> scheduleAtomics(prim::LoopsOp stage);
/// A block for each column of a running sum.
std::optional<Schedule> scheduleRunningSum(prim::LoopsOp stage);
/// A scatter that has `kRunsAttr`: a thread for each step, which stores
/// only if the next would not overwrite that.
std::optional<Schedule> scheduleRuns(prim::LoopsOp stage);
/// A matrix product or a convolution, in tiles of shared memory and of
/// registers.
std::optional<Schedule> scheduleContraction(prim::LoopsOp stage);
/// Several threads for each element of a long reduction.
std::optional<Schedule> scheduleReduction(prim::LoopsOp stage);
/// A tile passes through shared memory, so that reads and writes both coalesce.
std::optional<Schedule> scheduleTranspose(prim::LoopsOp stage);
/// A thread for each element, or for a few neighbours.
Schedule scheduleElements(prim::LoopsOp stage);

/// The product that `scheduleContraction` would take.
std::optional<transforms::Contraction> matchTiledProduct(prim::LoopsOp stage);
/// How to fill the device with a reduction that `scheduleReduction` would not.
std::optional<Tuning> tuneReduction(prim::LoopsOp stage, const Device &device);
std::optional<Schedule> scheduleTunedReduction(prim::LoopsOp stage,
                                               const Tuning &tuning);

/// What the host needs to launch a kernel. Sizes are in the kernel's symbols.
struct Launch {
  /// Throws InvalidArgument if the kernel has no schedule.
  explicit Launch(exec::KernelOp kernel);

  /// The runtime's description of the kernel, with its function left unset.
  runtime::GpuKernel kernel;
  Dim blocks, scratchBytes;
  /// Rows, columns and depth, if the kernel has a `product`.
  Dims productSizes;
};

llvm::SmallVector<prim::CheckOp> checksOf(exec::KernelOp kernel);

} // namespace kiln::codegen::gpu
