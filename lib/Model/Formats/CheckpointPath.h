// Finds checkpoints and their files.

#pragma once

#include "lib/Model/Formats/CheckpointState.h"

namespace kiln::formats {

/// The prefix of the checkpoint that `path` names: the prefix itself, one of
/// its files, a SavedModel folder, or a folder of checkpoints, where the
/// `checkpoint` file says which is the latest. Throws NotFound for a folder
/// that does not name one.
std::string findCheckpointPrefix(const std::string &path);

/// Whether there is a checkpoint, of either version, at the prefix `path`.
bool isCheckpointPrefix(const std::string &path);

/// Whether `path` is a checkpoint's prefix, a file of its values, or a state
/// file.
bool namesCheckpoint(const std::string &path);

/// The prefix that the state file of `folder` gives as the latest, if it has
/// such a file. The checkpoint may not exist.
std::optional<std::string> latestCheckpoint(const std::string &folder);

/// Deletes the index and shards of a V2 checkpoint, as far as it can.
void removeCheckpoint(const std::string &prefix);

/// The index and shards at `prefix` that exist, of either version.
std::vector<std::string> checkpointFiles(const std::string &prefix);

/// The files of the V1 checkpoint at `prefix`, which may end in the pattern
/// "-?????-of-00002". Throws if a shard is missing.
std::vector<std::string> legacyCheckpointFiles(const std::string &prefix);

/// Where a saver puts the MetaGraph that goes with a checkpoint.
std::string metaGraphPath(const std::string &prefix);

} // namespace kiln::formats
