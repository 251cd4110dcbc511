#pragma once

#include "kiln/Session.h"
#include "lib/Execution/Simulator/Simulator.h"
#include "runtime/Gpu/Gpu.h"

namespace kiln::execution {

/// The GPU that a session is to use, or null. If there is a driver whose GPU
/// cannot be used, `log` is told why. Throws `Error`.
std::shared_ptr<runtime::Gpu>
openGpu(DeviceChoice choice,
        const std::function<void(const std::string &)> &log = {});

/// Loads the simulator's library, unless that has been done. Throws `Error`.
const sim::Simulator &simulator();

} // namespace kiln::execution
