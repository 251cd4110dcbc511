// A CUDA driver that runs kernels on the host, to show that they are right. It
// is a library of its own, which is loaded only when it is asked for.

#pragma once

#include "lib/Execution/Linker.h"
#include "runtime/Gpu/Cuda.h"

namespace kiln::sim {

/// The run path of each program and library leads to it.
constexpr const char *kLibrary = "libkiln-simulator.so.0";

/// The library's only entry. The driver runs one kernel at a time, and at once.
/// A launch fails if a thread leaves device memory, reads shared memory that
/// nothing has written, races with another there, or misses a barrier or a
/// shuffle.
extern "C" const runtime::cuda::Driver *
kilnSimulatedDriver(decltype(&execution::link) link);

} // namespace kiln::sim
