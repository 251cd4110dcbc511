// As in TensorFlow, a ConfigProto may ask for several CPU devices, which are
// names for the one CPU.

#pragma once

#include "lib/Model/Formats/proto/config.pb.h"

struct TF_DeviceList {
  /// `real` has the full names of the CPU and any GPU.
  TF_DeviceList(std::vector<std::string> real,
                const kiln::proto::ConfigProto &config);

  /// Which CPU device `request` names, and the same request for the first one.
  /// The number is zero for any other request.
  std::pair<int, std::string> resolve(const std::string &request) const;

  int numCpus;
  /// Those of the CPUs come first.
  std::vector<std::string> names;
};

namespace kiln::c {

int countCpus(const proto::ConfigProto &config);

/// "CPU" or "GPU", for a full name.
inline const char *deviceTypeOf(const std::string &name) {
  return name.ends_with("GPU:0") ? "GPU" : "CPU";
}

/// Spells "/cpu:0" as "/device:CPU:0". Throws InvalidArgument if it names no
/// device.
std::string spellOut(const std::string &request);

} // namespace kiln::c
