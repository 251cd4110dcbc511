// A folder's `checkpoint` file, which lists checkpoints and names the latest.

#pragma once

#include "kiln/CheckpointState.h"

namespace kiln::formats {

constexpr const char *kStateFile = "checkpoint";

/// Nothing if `folder` has no state file, or one that cannot be understood.
std::optional<CheckpointState> readState(const std::string &folder);

/// Replaces the state file, atomically.
void writeState(const std::string &folder, const CheckpointState &state);

/// Makes `prefix` the latest in its folder's state file.
///
/// Unless `maxToKeep` is zero, `prefix` is also marked as one that may be
/// deleted, and the oldest that have this mark and its name, but for the step,
/// are deleted until that many are left.
void recordCheckpoint(const std::string &prefix, int maxToKeep = 0);

} // namespace kiln::formats
