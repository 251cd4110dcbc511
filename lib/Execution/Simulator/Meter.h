#pragma once

#include "lib/Execution/Simulator/Counts.h"
#include "runtime/Gpu/Cuda.h"
#include "runtime/Gpu/Simulated.h"

#include <map>
#include <unordered_set>
#include <vector>

namespace kiln::sim {

/// Counts what the threads of one block do. Each has a clock of its own, which
/// waits for memory and at barriers.
class Meter {
public:
  /// `site` tells the instructions of a kernel apart.
  struct Access {
    int32_t thread;
    int64_t site;
    uint64_t address;
    int64_t bytes;
  };

  explicit Meter(size_t threads) : threads(threads) {}

  void spend(int32_t thread, const Stretch &stretch);
  void accessGlobal(const Access &access);
  void accessShared(const Access &access);
  /// The copies that `thread` has started since it last did this are on their
  /// way, and it waits for them with `awaitCopies`.
  void commitCopies(int32_t thread);
  void awaitCopies(int32_t thread);
  /// A warp's matrix instruction.
  void multiply(int32_t thread, MatrixForm form);
  /// All the threads have reached a barrier.
  void meet();

  /// Adds `weight` times what the block has done.
  void addTo(BlockCounts &counts, double weight) const;

private:
  struct Thread {
    /// The latency of the accesses since this was last called.
    int64_t takeLatency();

    int64_t clock = 0, issued = 0, loadsReady = 0, copiesReady = 0;
    bool hasMissed = false;
  };
  /// The first few times that one warp runs one instruction. The nth access of
  /// each of its lanes is taken to be part of the same request.
  struct Requests {
    struct Lane {
      size_t number;
      uint64_t address;
    };

    bool isShared = false;
    int64_t bytes = 0, accesses = 0, kept = 0;
    std::array<size_t, runtime::cuda::kWarpSize> made{};
    std::vector<std::vector<Lane>> lanes;
  };

  void note(const Access &access, bool isShared);

  std::vector<Thread> threads;
  /// By warp, site and whether it is shared memory.
  std::map<std::tuple<size_t, int64_t, bool>, Requests> requests;
  std::unordered_set<uint64_t> sectors;
  double matrixInstructions = 0, matrixCycles = 0;
};

} // namespace kiln::sim
