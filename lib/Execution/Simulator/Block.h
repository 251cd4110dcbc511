// Runs the threads of a retargeted kernel. One kernel may run at a time.

#pragma once

#include "lib/Execution/Linker.h"
#include "lib/Execution/Simulator/Counts.h"
#include "lib/Execution/Simulator/DeviceMemory.h"
#include "runtime/Gpu/Simulated.h"

#include <optional>
#include <string>

namespace kiln::sim {

struct Kernel {
  void (*entry)(const int64_t *parameters);
  Needs needs;
};

struct Fault {
  runtime::cuda::Result code;
  std::string message;
};

/// If `counts` is not null, it is set from a sample of the blocks.
std::optional<Fault> runGrid(const Kernel &kernel, unsigned blocks,
                             unsigned threads, const int64_t *parameters,
                             const DeviceMemory &memory, BlockCounts *counts);

/// The functions that retargeted code calls, by their symbols.
const execution::Addresses &instructions();

} // namespace kiln::sim
