// Runs the threads of a retargeted kernel. One kernel may run at a time.

#pragma once

#include "lib/Execution/Simulator/DeviceMemory.h"
#include "runtime/Gpu/Simulated.h"

#include <optional>
#include <string>

namespace kiln::sim {

struct Kernel {
  void (*entry)(void **parameters);
  Needs needs;
};

struct Fault {
  runtime::cuda::Result code;
  std::string message;
};

std::optional<Fault> runGrid(const Kernel &kernel, unsigned blocks,
                             unsigned threads, void **parameters,
                             const DeviceMemory &memory);

// What retargeted code calls. After a fault they give harmless values.

int32_t threadNumber();
int32_t blockNumber();
/// `site` tells the barriers of a kernel apart.
void barrier(int64_t site);
int32_t shuffleXor(int32_t value, int32_t mask);
void *accessGlobal(Address address, int64_t bytes, int64_t alignment);
void *accessShared(int64_t offset, int64_t bytes, int64_t isWrite);

} // namespace kiln::sim
