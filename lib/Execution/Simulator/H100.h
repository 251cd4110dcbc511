// The device and the host that estimates are for. docs/gpu.md says how close
// they come to the times that have been measured.

#pragma once

#include <cstdint>

namespace kiln::sim::h100 {

// As NVIDIA describes an H100 SXM.

constexpr double kMultiprocessors = 132, kCyclesPerMicrosecond = 1755;
/// What each multiprocessor has.
constexpr double kSchedulers = 4, kMaxWarps = 64, kMaxBlocks = 32,
                 kRegisters = 64 << 10, kSharedBytes = 228 << 10;
constexpr uint64_t kSectorBytes = 32;

// The rest are assumptions.

/// The latency of global memory, in and beyond the first-level cache.
constexpr int64_t kHitCycles = 35, kMissCycles = 400;
constexpr int64_t kBarrierCycles = 25;
/// How long an `mma.sync` of 32 bytes' depth occupies a tensor core. Only
/// `wgmma` reaches the device's peak, which would be 4.
constexpr double kMatrixCycles = 6.5;
/// What comes from the second-level cache or from memory, for one
/// multiprocessor and for all.
constexpr double kBytesPerCycle = 48, kDeviceBytesPerCycle = 2000;

/// In microseconds: what the device adds to a kernel or a copy, in a graph and
/// outside one; what a call of the driver takes; and how late a wait ends.
constexpr double kNodeTime = 1.3, kLaunchTime = 2.2, kCallTime = 3.5,
                 kWakeTime = 5;
/// In bytes a microsecond: PCIe, and the host's copy to or from pinned memory.
constexpr double kLinkRate = 25'000, kStagingRate = 4'000;

} // namespace kiln::sim::h100
