#pragma once

#include <cstdint>

namespace kiln::codegen::gpu {

/// What choosing a schedule needs to know about a GPU. Only the speed of the
/// code depends on anything but the capability.
struct Device {
  /// A common large card of the newest kind that `capability` includes.
  static Device of(int capability);

  bool copiesAsynchronously() const { return capability >= 80; }

  int capability;
  int64_t multiprocessors;
  /// The multiply-adds that each does in a cycle: of float32, and with
  /// `mma.sync` of TF32 and of 16 bits. Zero if it has no such instruction.
  int64_t float32Rate, tf32Rate, halfRate;
  int64_t sharedBytes;
};

} // namespace kiln::codegen::gpu
