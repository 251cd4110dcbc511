#pragma once

#include "kiln/EagerSession.h"
#include "lib/Api/C/Devices.h"
#include "lib/Api/C/EagerFunctions.h"
#include "tensorflow/c/eager/c_api_experimental.h"

#include <thread>

struct TFE_Context : std::enable_shared_from_this<TFE_Context> {
  explicit TFE_Context(const TFE_ContextOptions &options);

  /// What each thread may choose for itself.
  struct Habits {
    TFE_ContextDevicePlacementPolicy policy;
    bool isAsync;
  };

  Habits ofThisThread() const;
  /// Needs the mutex.
  Habits &editThisThread() {
    return byThread.try_emplace(std::this_thread::get_id(), defaults)
        .first->second;
  }

  const Habits defaults;
  kiln::EagerSession session;
  const TF_DeviceList devices;
  kiln::c::EagerFunctions functions{session};
  mutable std::mutex mutex;
  std::map<std::thread::id, Habits> byThread;
  /// The caller's share, which `TFE_DeleteContext` gives up. Handles and ops
  /// have the others.
  std::shared_ptr<TFE_Context> callers;
};

namespace kiln::c {

DevicePlacementPolicy fromC(TFE_ContextDevicePlacementPolicy policy);

} // namespace kiln::c
