#pragma once

#include "kiln/EagerSession.h"
#include "lib/Api/C/Devices.h"
#include "lib/Api/C/EagerFunctions.h"
#include "tensorflow/c/eager/c_api_experimental.h"

#include <thread>

struct TFE_Context : std::enable_shared_from_this<TFE_Context> {
  explicit TFE_Context(const TFE_ContextOptions &options);

  /// That of this thread.
  TFE_ContextDevicePlacementPolicy policy() const;

  const bool isAsync;
  const TFE_ContextDevicePlacementPolicy defaultPolicy;
  kiln::EagerSession session;
  const TF_DeviceList devices;
  kiln::c::EagerFunctions functions{session};
  mutable std::mutex mutex;
  std::map<std::thread::id, TFE_ContextDevicePlacementPolicy> policies;
  /// The caller's share, which `TFE_DeleteContext` gives up. Handles and ops
  /// have the others.
  std::shared_ptr<TFE_Context> callers;
};

namespace kiln::c {

DevicePlacementPolicy fromC(TFE_ContextDevicePlacementPolicy policy);

} // namespace kiln::c
