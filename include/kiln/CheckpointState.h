#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kiln {

/// What a folder's `checkpoint` file says. Times are seconds since 1970.
struct CheckpointState {
  struct Entry {
    std::string prefix;
    double time = 0;
  };

  /// The prefix of the checkpoint to resume from.
  std::string latest;
  /// Oldest first.
  std::vector<Entry> all;
  /// Only a checkpoint whose time is later than this may be deleted to make
  /// room for a new one.
  double preservedUntil = 0;
};

} // namespace kiln
