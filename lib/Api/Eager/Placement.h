#pragma once

#include "kiln/EagerSession.h"
#include "runtime/DeviceName.h"

#include <atomic>
#include <mutex>

namespace kiln::eager {

using runtime::Device;

/// Decides where ops run, and tells the log. Thread-safe.
class Placement {
public:
  Placement(const EagerConfig &config, DevicePlacementPolicy policy);

  /// The device for an op of `type` that asks for `requested`, which may be
  /// empty. Throws InvalidArgument if there is none and placement is not soft.
  Device choose(const std::string &type, const std::string &requested,
                bool canUseGpu) const;
  /// Applies the policy to an input that must be copied to its op's device.
  void admitCopy(const std::string &type, size_t input, DType dtype,
                 Device from, Device to);
  void logExecution(const std::string &type, Device device) {
    if (logs.load(std::memory_order_relaxed))
      write("Executing op " + type + " in device " + fullName(device));
  }
  void write(const std::string &line);

  /// In the order of preference. They are set before anything runs.
  std::vector<Device> devices{Device::Cpu};
  std::atomic<bool> isSoft, logs;

private:
  const DevicePlacementPolicy policy;
  std::mutex logMutex;
  const std::function<void(const std::string &)> log;
};

} // namespace kiln::eager
