#pragma once

#include "kiln/Session.h"
#include "runtime/Gpu/Gpu.h"

namespace kiln::session {

/// A session's claim on a GPU. Whatever has memory there should go first, since
/// ending the claim gives unused memory back to the driver.
class GpuClaim {
public:
  explicit GpuClaim(DeviceChoice choice);
  GpuClaim(const GpuClaim &) = delete;
  GpuClaim &operator=(const GpuClaim &) = delete;
  ~GpuClaim();

  /// Null if the session has only the CPU.
  const std::shared_ptr<runtime::Gpu> gpu;
};

} // namespace kiln::session
