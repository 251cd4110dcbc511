#pragma once

#include <string>
#include <vector>

namespace kiln {

/// Which part of a model's files to load.
struct ModelOptions {
  /// The signature of a SavedModel. By default `serving_default`, or the only
  /// one there is.
  std::string signature = {};
  /// The tags of one of a SavedModel's graphs. By default `serve`, or those of
  /// its only graph.
  std::vector<std::string> tags = {};
  /// Where variables get their values: a checkpoint's prefix, its folder or one
  /// of its files. By default a SavedModel's own.
  std::string checkpoint = {};
};

} // namespace kiln
