#pragma once

#include "lib/Model/Formats/Temporary.h"

#include <vector>

namespace kiln::formats {

/// Replaces several files of a folder at one moment, and leaves its other files
/// alone. Whenever the process is killed, any program that opens those files
/// finds all of the old ones or all of the new. The next update tidies up.
///
/// That takes symbolic links. On a file system that has none, the files are
/// moved one by one while the key file is absent, so a mixture cannot be
/// loaded. Methods throw `Error`.
class FolderUpdate {
public:
  /// Creates the folder if need be. `key` names the file without which the
  /// others are of no use. Names are paths relative to the folder.
  FolderUpdate(std::string folder, std::string key);
  FolderUpdate(const FolderUpdate &) = delete;
  FolderUpdate &operator=(const FolderUpdate &) = delete;
  ~FolderUpdate();

  /// Where to write the file that will have this name.
  std::string place(const std::string &name) const;
  void copy(const std::string &source, const std::string &name) const;
  /// Where to write a file that is not kept.
  std::string scratch(const std::string &name) const;

  /// Puts the new files in place, and removes those of `obsolete` that they do
  /// not replace. Call it once, last.
  void commit(const std::vector<std::string> &obsolete = {});

private:
  void expectReplaceable(const std::string &name) const;
  void redirect(const std::string &name) const;
  void moveOneByOne(const std::vector<std::string> &names);

  std::string folder, key;
  bool existed;
  std::optional<Temporary> temporary;
  std::string workspace;
};

} // namespace kiln::formats
