// What a launcher of parallel jobs has told this process.

#pragma once

#include <string>

namespace kiln::host {

struct Launch {
  int rank = 0, size = 1;
  /// Only then can it reach its peers.
  bool isByOpenMpi = false;
  /// The variables that say so, as in "PMI_RANK=1, PMI_SIZE=2".
  std::string evidence;
};

/// Reads the environment, and does not load MPI. Throws `Error` if that is
/// inconsistent, or tells of a launcher but not of the number of processes.
Launch readLaunch();
/// The first result of `readLaunch`.
const Launch &launchedAs();

/// Throws FailedPrecondition: the process has peers that it cannot reach.
[[noreturn]] void refuseLauncher(const Launch &launch);

} // namespace kiln::host
