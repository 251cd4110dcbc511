#include "lib/Execution/Simulator/Timeline.h"

#include "lib/Execution/Simulator/H100.h"
#include "runtime/Gpu/Cuda.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kiln::sim {

using namespace h100;

void Timeline::launch(const Needs &needs, int64_t blocks, int64_t threads,
                      const BlockCounts &counts) {
  using Limit = GpuEstimate::Limit;
  constexpr double kWarp = runtime::cuda::kWarpSize, kReservedBytes = 1024;
  auto grid = static_cast<double>(blocks);
  double warps = std::ceil(static_cast<double>(threads) / kWarp);
  double resident = std::floor(std::clamp(
      std::min(
          {kMaxWarps / warps,
           kRegisters / (warps * kWarp * static_cast<double>(needs.registers)),
           kSharedBytes /
               (static_cast<double>(needs.sharedBytes) + kReservedBytes)}),
      1.0, kMaxBlocks));
  // The blocks of the busiest multiprocessor.
  double share = std::ceil(grid / kMultiprocessors);
  double bytes = counts.distinctSectors * kSectorBytes;
  auto [throughput, limit] = std::max<std::pair<double, Limit>>(
      {{share * counts.issueCycles / kSchedulers, Limit::Issue},
       {share * counts.matrixCycles / kSchedulers, Limit::Matrix},
       {share * counts.wavefronts, Limit::Shared},
       {share * bytes / kBytesPerCycle, Limit::Memory},
       {grid * bytes / kDeviceBytesPerCycle, Limit::Memory}});
  double latency = std::ceil(share / resident) * counts.latencyCycles;
  // The two overlap, though not perfectly.
  double time = std::hypot(throughput, latency) / kCyclesPerMicrosecond;
  enqueue(
      {Event::Kernel,
       {.limit = time < kLaunchTime     ? Limit::Launch
                 : latency > throughput ? Limit::Latency
                                        : limit,
        .blocks = blocks,
        .occupancy =
            std::min(grid / kMultiprocessors, resident) * warps / kMaxWarps,
        .sectors = std::llround(grid * counts.sectors),
        .bankConflicts = std::llround(grid * counts.bankConflicts),
        .matrixInstructions = std::llround(grid * counts.matrixInstructions)}},
      time);
}

void Timeline::copy(Event::Kind kind, size_t size) {
  auto bytes = static_cast<double>(size);
  if (kind == Event::Upload)
    host += bytes / kStagingRate;
  if (kind == Event::Download)
    arriving += bytes;
  enqueue({kind}, kind == Event::Copy
                      ? 2 * bytes / kDeviceBytesPerCycle / kCyclesPerMicrosecond
                      : bytes / kLinkRate);
}

void Timeline::beginGraph() {
  host += 2 * kCallTime;
  isInGraph = true;
  record({Event::Graph});
}

void Timeline::wait() {
  host = std::max(host, device + kWakeTime) +
         std::exchange(arriving, 0) / kStagingRate;
  record({Event::Wait});
}

void Timeline::enqueue(Event event, double time) {
  if (!isInGraph)
    host += kCallTime;
  device =
      std::max(device, host) + (isInGraph ? kNodeTime : kLaunchTime) + time;
  record(event);
}

void Timeline::record(Event event) {
  double before = std::exchange(end, std::max(host, device));
  event.estimate.duration =
      std::chrono::duration<double, std::micro>(end - before);
  events.push_back(event);
}

} // namespace kiln::sim
