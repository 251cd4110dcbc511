#include "lib/Api/Eager/Placement.h"

#include "lib/Api/Eager/ThreadState.h"

#include <cstdio>

namespace kiln::eager {

Placement::Placement(const EagerConfig &config, DevicePlacementPolicy policy)
    : isSoft(config.allowSoftPlacement), logs(config.logDevicePlacement),
      policy(policy), log(config.log) {}

Device Placement::choose(const std::string &type, const std::string &requested,
                         bool canUseGpu) const {
  if (requested.empty())
    return canUseGpu ? devices.front() : Device::Cpu;
  runtime::DeviceRequest request(requested);
  for (Device device : devices)
    if (request.admits(device) && (canUseGpu || device == Device::Cpu))
      return device;
  if (isSoft)
    return Device::Cpu;
  if (request.admits(devices.front()))
    throw Error(Code::InvalidArgument, type + " cannot run on '" + requested +
                                           "' with these dtypes; turn on soft "
                                           "placement to fall back to the CPU");
  std::string message =
      type + " asks for the device '" + requested + "', but there is only";
  for (Device device : devices)
    message += " " + fullName(device);
  throw Error(Code::InvalidArgument,
              message + "; turn on soft placement to fall back to the CPU");
}

void Placement::admitCopy(const std::string &type, size_t input, DType dtype,
                          Device from, Device to) {
  DevicePlacementPolicy chosen = thisThread().placementPolicy.value_or(policy);
  if (chosen == DevicePlacementPolicy::Silent || type == "Identity" ||
      (chosen == DevicePlacementPolicy::SilentForInt32 &&
       dtype == DType::Int32))
    return;
  std::string fact = "input " + std::to_string(input) + " of " + type +
                     " is on " + fullName(from) + ", but the op runs on " +
                     fullName(to);
  if (chosen != DevicePlacementPolicy::Warn)
    throw Error(
        Code::InvalidArgument,
        fact +
            "; copy it with Identity, or choose another DevicePlacementPolicy");
  write("warning: " + fact + ", so it is copied");
}

void Placement::write(const std::string &line) {
  std::lock_guard lock(logMutex);
  if (log)
    log(line);
  else
    std::fputs((line + "\n").c_str(), stderr);
}

} // namespace kiln::eager
