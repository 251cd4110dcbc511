#pragma once

#include <chrono>
#include <cstdint>

namespace kiln {

/// What the GPU simulator counts in one step of a run, and what it expects of
/// an H100. Nothing here is measured on a GPU.
struct GpuEstimate {
  /// What a kernel's time is mostly spent on. `Latency` means that too few
  /// warps are running to hide each other's waits.
  enum class Limit { None, Launch, Latency, Issue, Matrix, Shared, Memory };

  /// How much later the run ends for this step.
  std::chrono::duration<double, std::milli> duration{};
  Limit limit = Limit::None;
  int64_t blocks = 0;
  /// The share of the device's places for warps that the kernel fills.
  double occupancy = 0;
  /// The 32-byte sectors of global memory that its warps ask for.
  int64_t sectors = 0;
  /// The cycles of shared memory that bank conflicts add.
  int64_t bankConflicts = 0;
  /// Those for tensor cores, counted once for a warp.
  int64_t matrixInstructions = 0;
};

} // namespace kiln
