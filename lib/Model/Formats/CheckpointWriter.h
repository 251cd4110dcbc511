// Writes V2 checkpoints. At every moment, and so after a kill or a failure, a
// prefix holds its previous checkpoint or the new one, whole. What a killed
// save leaves is removed by the next in that folder. Neither function
// touches the state file; see `recordCheckpoint`.

#pragma once

#include "kiln/Tensor.h"

#include <string>

namespace kiln::formats {

struct CheckpointEntry {
  std::string key;
  Tensor values;
  /// For one partition of a tensor, which part it is, as in "200 2 100,50:-".
  std::string slice;
  /// The number of a quantised `DataType` whose integers `values` are. Zero, or
  /// any type that does not match them, stores them as what they are.
  int storedType = 0;
};

/// Writes one shard and its index, creating the folder if need be.
void writeCheckpoint(const std::string &prefix,
                     std::span<const CheckpointEntry> entries);

/// Moves the shards of the checkpoints at `sources` to `prefix`, under one
/// index.
void mergeCheckpoints(std::span<const std::string> sources,
                      const std::string &prefix);

} // namespace kiln::formats
