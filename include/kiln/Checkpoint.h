// Checkpoints in TensorFlow's V2 format. A kill or a failure during a write
// leaves the previous one whole. Everything here throws `Error`.

#pragma once

#include "kiln/CheckpointState.h"
#include "kiln/ObjectGraph.h"
#include "kiln/TensorSpec.h"
#include "kiln/Variable.h"

namespace kiln {

namespace formats {
class Checkpoint;
} // namespace formats

/// Variables, by their keys in a checkpoint.
using NamedVariables = std::map<std::string, Variable>;

struct CheckpointOptions {
  /// How many checkpoints of one prefix to keep. Zero keeps them all.
  int maxToKeep = 5;
};

/// Moves eager variables to and from files. It cannot be used while a function
/// is traced.
///
///     Checkpoint checkpoint({{"w", w}, {"b", b}});
///     checkpoint.save("out/model", step);
///     checkpoint.restore("out");
class Checkpoint {
public:
  explicit Checkpoint(NamedVariables variables, CheckpointOptions options = {});

  /// Writes a checkpoint at `prefix`, or at "prefix-step", and returns which.
  /// It becomes the latest in its folder, as by `recordCheckpoint`. If each key
  /// ends in "/.ATTRIBUTES/VARIABLE_VALUE", it has an object graph.
  std::string save(const std::string &prefix,
                   std::optional<int64_t> step = {}) const;

  /// Gives all the variables their values, or on an error none. `path` is as
  /// for `CheckpointReader`, and may hold other keys too. A key that it lacks
  /// is followed through its object graph as a path, such as
  /// "model/layers/0/w". One that leads nowhere gives NotFound, and a dtype or
  /// shape that does not fit InvalidArgument.
  void restore(const std::string &path) const;

private:
  NamedVariables variables;
  CheckpointOptions options;
};

/// The tensors of a V2 or V1 checkpoint, by key. Copies are cheap, and any
/// number of threads may use it at once.
class CheckpointReader {
public:
  /// `path` is a checkpoint's prefix, one of its files, a SavedModel, or a
  /// folder, which stands for its latest checkpoint.
  explicit CheckpointReader(const std::string &path);

  /// Sorted.
  std::vector<std::string> keys() const;
  bool contains(const std::string &key) const;

  /// Each throws NotFound for a missing key. `read` throws DataLoss for damage.
  TensorSpec describe(const std::string &key) const;
  Tensor read(const std::string &key) const;

  /// Its object graph, with any object that only a key speaks of.
  ObjectGraph objects() const;

  /// Gives each variable the value of its key, or on an error gives none.
  void restore(const std::vector<std::pair<std::string, Variable>> &) const;

private:
  std::string prefix;
  std::shared_ptr<const formats::Checkpoint> file;
};

/// Writes the tensors at `prefix`, and creates its folder if need be.
void writeCheckpoint(const std::string &prefix,
                     const std::map<std::string, Tensor> &tensors);

/// Makes the checkpoint at `prefix` the latest in its folder's `checkpoint`
/// file. Unless `maxToKeep` is zero, deletes the oldest ones beyond that many.
/// Only those count whose names differ from `prefix` in the step alone, and
/// that were themselves recorded with a limit, here or by a CheckpointManager.
void recordCheckpoint(const std::string &prefix, int maxToKeep = 0);

/// The `checkpoint` file of `folder`, if it has one. Throws DataLoss if that
/// cannot be understood.
std::optional<CheckpointState> readCheckpointState(const std::string &folder);
void writeCheckpointState(const std::string &folder,
                          const CheckpointState &state);

/// Deletes the index and the shards at `prefix`.
void deleteCheckpoint(const std::string &prefix);

/// The prefix that the `checkpoint` file of `folder` gives as the latest, if
/// both that file and that checkpoint exist.
std::optional<std::string> latestCheckpoint(const std::string &folder);

} // namespace kiln
