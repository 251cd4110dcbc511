#include "lib/Compiler/Codegen/Gpu/Device.h"

#include <array>

namespace kiln::codegen::gpu {

Device Device::of(int capability) {
  // Volta's `mma.sync` has a shape of its own, which no schedule uses.
  constexpr std::array kDevices{
      Device{70, 80, 64, 0, 0, 96 << 10},          // V100
      Device{75, 40, 64, 0, 512, 64 << 10},        // T4
      Device{80, 108, 64, 512, 1024, 164 << 10},   // A100
      Device{86, 82, 128, 128, 256, 100 << 10},    // RTX 3090
      Device{89, 128, 128, 128, 256, 100 << 10},   // RTX 4090
      Device{90, 132, 128, 640, 1280, 228 << 10},  // H100
      Device{100, 148, 128, 640, 1280, 228 << 10}, // B200
      Device{120, 170, 128, 128, 256, 100 << 10}}; // RTX 5090
  Device found = kDevices.front();
  for (const Device &each : kDevices)
    if (each.capability <= capability)
      found = each;
  return found;
}

} // namespace kiln::codegen::gpu
