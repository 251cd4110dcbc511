#pragma once

#include "kiln/Session.h"
#include "runtime/Gpu/Gpu.h"

namespace kiln::execution {

/// The GPU that a session is to use, or null. Throws `Error`.
std::shared_ptr<runtime::Gpu> openGpu(DeviceChoice choice);

/// Loads the simulator's library, unless that has been done. Throws `Error`.
const runtime::cuda::Driver &simulatedDriver();

} // namespace kiln::execution
