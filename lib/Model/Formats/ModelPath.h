#pragma once

#include <string>

namespace kiln::formats {

struct ModelPath {
  /// The file that holds the graph. Empty for a checkpoint that has none.
  std::string file;
  /// The prefix of the checkpoint, if the model was named by one.
  std::string checkpoint;
};

/// Finds the model that `path` names: `path` itself, the `saved_model.pb` or
/// `.pbtxt` in that folder or in its highest numbered version, or the MetaGraph
/// of a checkpoint. Throws if there is none, saying what is there instead.
ModelPath resolveModelPath(const std::string &path);

/// The prefix of the checkpoint that was saved with a MetaGraph file, or "".
std::string checkpointBeside(const std::string &metaGraph);

} // namespace kiln::formats
