#pragma once

#include "runtime/Memory.h"

#include <atomic>
#include <optional>
#include <vector>

namespace kiln::runtime {

/// The parts of a launch that have yet to be started. A worker takes its own in
/// order, and so reads what it wrote in the kernel before. Then it takes
/// others' from the end, so that a slow or shared core holds the launch up by
/// one part.
class Shares {
public:
  struct Part {
    int64_t owner, number;
  };

  /// Gives each worker so many parts. No worker may be running.
  void deal(int64_t workers, int64_t parts);
  /// Absent once all have been taken. Thread-safe.
  std::optional<Part> take(int64_t worker);

private:
  struct alignas(2 * sizeof(uint32_t)) Range {
    uint32_t begin, end;
  };
  struct alignas(kAlignment) Share {
    std::atomic<Range> left;
  };

  std::vector<Share> shares;
  int64_t numWorkers = 0;
};

} // namespace kiln::runtime
