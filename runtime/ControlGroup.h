#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kiln::runtime {

/// What Linux's control groups, of either version, allow a process: the least
/// that its own group or any visible one above that does.
struct ControlGroup {
  /// Those of this process, as they were when first asked for.
  static const ControlGroup &current();
  /// Reads /proc/self and the groups' files below the folder `root`.
  static ControlGroup read(const std::string &root);

  /// The quota of CPU time, rounded up to whole CPUs.
  std::optional<int64_t> cpus;
  std::optional<int64_t> memoryBytes;
};

} // namespace kiln::runtime
