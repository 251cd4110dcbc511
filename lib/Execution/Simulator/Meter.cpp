#include "lib/Execution/Simulator/Meter.h"

#include "lib/Execution/Simulator/H100.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

namespace kiln::sim {
namespace {

using runtime::cuda::kWarpSize;

constexpr uint64_t kBanks = 32, kBankBytes = 4, kLineBytes = 128;

/// How many aligned pieces of `size` bytes the lanes of a request touch.
double countPieces(const auto &lanes, uint64_t size) {
  std::set<uint64_t> pieces;
  for (const auto &lane : lanes)
    pieces.insert(lane.address / size);
  return static_cast<double>(pieces.size());
}

/// The cycles that a request of shared memory takes, and those that it would
/// without bank conflicts. Each cycle serves a line's worth of lanes, and one
/// word from each bank.
std::pair<double, double> countWavefronts(const auto &lanes, uint64_t bytes) {
  size_t together = kLineBytes / std::max(bytes, kBankBytes);
  std::map<size_t, std::array<std::set<uint64_t>, kBanks>> phases;
  for (const auto &[number, address] : lanes)
    for (uint64_t word = address / kBankBytes;
         word * kBankBytes < address + bytes; ++word)
      phases[number / together][word % kBanks].insert(word);
  double cycles = 0;
  for (const auto &[phase, banks] : phases)
    cycles += static_cast<double>(
        std::ranges::max(banks, {}, &std::set<uint64_t>::size).size());
  return {cycles, static_cast<double>(phases.size())};
}

} // namespace

int64_t Meter::Thread::takeLatency() {
  return std::exchange(hasMissed, false) ? h100::kMissCycles : h100::kHitCycles;
}

void Meter::spend(int32_t number, const Stretch &stretch) {
  Thread &thread = threads[number];
  int64_t latency =
      stretch.stalls || stretch.leavesLoad ? thread.takeLatency() : 0;
  if (stretch.awaitsLoad)
    thread.clock = std::max(thread.clock, thread.loadsReady);
  if (stretch.leavesLoad)
    thread.loadsReady = std::max(thread.loadsReady, thread.clock + latency);
  thread.clock +=
      std::max(stretch.issue, stretch.chain) + stretch.stalls * latency;
  thread.issued += stretch.issue;
}

void Meter::note(const Access &access, bool isShared) {
  constexpr size_t kMaxKept = 16;
  size_t lane = access.thread % kWarpSize;
  Requests &site = requests[{access.thread / kWarpSize, access.site, isShared}];
  site.isShared = isShared;
  site.bytes = access.bytes;
  ++site.accesses;
  if (size_t number = site.made[lane]++; number < kMaxKept) {
    site.lanes.resize(std::max(site.lanes.size(), number + 1));
    site.lanes[number].push_back({lane, access.address});
    ++site.kept;
  }
}

void Meter::accessGlobal(const Access &access) {
  note(access, /*isShared=*/false);
  threads[access.thread].hasMissed |=
      sectors.insert(access.address / h100::kSectorBytes).second;
}

void Meter::accessShared(const Access &access) {
  note(access, /*isShared=*/true);
}

void Meter::commitCopies(int32_t number) {
  Thread &thread = threads[number];
  thread.copiesReady = thread.clock + thread.takeLatency();
}

void Meter::awaitCopies(int32_t number) {
  Thread &thread = threads[number];
  thread.clock = std::max(thread.clock, thread.copiesReady);
}

void Meter::multiply(int32_t thread, MatrixForm form) {
  if (thread % kWarpSize)
    return;
  ++matrixInstructions;
  matrixCycles += form == MatrixForm::ShortFloat16 ? h100::kMatrixCycles / 2
                                                   : h100::kMatrixCycles;
}

void Meter::meet() {
  int64_t last = std::ranges::max(threads, {}, &Thread::clock).clock;
  for (Thread &thread : threads)
    thread.clock = last + h100::kBarrierCycles;
}

void Meter::addTo(BlockCounts &counts, double weight) const {
  for (size_t first = 0; first < threads.size(); first += kWarpSize) {
    std::span warp = std::span(threads).subspan(
        first, std::min(kWarpSize, threads.size() - first));
    counts.issueCycles +=
        weight *
        static_cast<double>(std::ranges::max(warp, {}, &Thread::issued).issued);
  }
  for (const auto &[key, site] : requests) {
    double share = weight * static_cast<double>(site.accesses) /
                   static_cast<double>(site.kept);
    for (const auto &lanes : site.lanes) {
      if (site.isShared) {
        auto [cycles, least] = countWavefronts(lanes, site.bytes);
        counts.wavefronts += share * cycles;
        counts.bankConflicts += share * (cycles - least);
      } else {
        counts.sectors += share * countPieces(lanes, h100::kSectorBytes);
        counts.wavefronts += share * countPieces(lanes, kLineBytes);
      }
    }
  }
  counts.distinctSectors += weight * static_cast<double>(sectors.size());
  counts.matrixInstructions += weight * matrixInstructions;
  counts.matrixCycles += weight * matrixCycles;
  counts.latencyCycles = std::max(
      counts.latencyCycles,
      static_cast<double>(std::ranges::max(threads, {}, &Thread::clock).clock));
}

} // namespace kiln::sim
