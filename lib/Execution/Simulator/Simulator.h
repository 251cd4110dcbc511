// A CUDA driver that runs kernels on the host, to show that they are right and
// to estimate their speed. It is a library of its own, which is loaded only
// when it is asked for.

#pragma once

#include "lib/Execution/Linker.h"
#include "lib/Execution/Simulator/Counts.h"
#include "runtime/Gpu/Cuda.h"

#include <functional>

namespace kiln::sim {

/// The run path of each program and library leads to it.
constexpr const char *kLibrary = "libkiln-simulator.so.0";

struct Simulator {
  /// It runs one kernel at a time, and at once. docs/gpu.md lists the faults
  /// that make a launch fail.
  runtime::cuda::Driver driver;
  /// Calls `work`, and returns what this thread asks of the driver meanwhile.
  std::vector<Event> (*record)(const std::function<void()> &work);
};

/// The library's only entry.
extern "C" const Simulator *kilnSimulator(decltype(&execution::link) link);

} // namespace kiln::sim
