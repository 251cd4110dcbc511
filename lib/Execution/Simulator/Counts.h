// What the simulator counts, and what it makes of that.

#pragma once

#include "kiln/GpuEstimate.h"

namespace kiln::sim {

/// What one block does, on average.
struct BlockCounts {
  /// Summed over its warps.
  double issueCycles = 0, matrixInstructions = 0, matrixCycles = 0;
  /// The 32-byte sectors of global memory that its warps ask for, and how many
  /// of those differ.
  double sectors = 0, distinctSectors = 0;
  /// The cycles for which it occupies shared memory and the first-level cache,
  /// and how many of those are due to bank conflicts.
  double wavefronts = 0, bankConflicts = 0;
  /// How long the slowest block would take if its warps never competed.
  double latencyCycles = 0;
};

/// One thing that the host has asked of the driver.
struct Event {
  enum Kind { Kernel, Upload, Download, Copy, Graph, Wait };

  Kind kind;
  GpuEstimate estimate;
};

} // namespace kiln::sim
