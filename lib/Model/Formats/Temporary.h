// The files of a save that is under way. Their writer holds a lock on them, so
// a later save can tell which ones a kill has left behind.

#pragma once

#include "lib/Model/Formats/FileLock.h"

#include <functional>
#include <optional>

namespace kiln::formats {

/// A new file, ".tfkiln-NUMBER.KIND", and a workspace: a folder of the same
/// name with ".d" added. Both are removed at the end.
class Temporary {
public:
  /// The kind that can be removed without more ado.
  static constexpr const char *kPlain = "tmp";

  /// Errors name `subject`, which is what is being saved.
  Temporary(const std::string &folder, const std::string &subject,
            const char *kind = kPlain);
  Temporary(const Temporary &) = delete;
  Temporary &operator=(const Temporary &) = delete;
  ~Temporary();

  const std::string &path() const { return filePath; }
  int descriptor() const { return file->descriptor(); }
  /// Creates the workspace if need be, and returns its path.
  std::string workspace() const;

  /// Leaves both in place at the end, as a kill would.
  void abandon() { isAbandoned = true; }

private:
  std::string filePath;
  std::optional<FileLock> file;
  bool isAbandoned = false;
};

/// Removes the plain temporaries in `folder` that have no writer, and those of
/// `kind`, once `finish` has been given the workspace of each. Returns the
/// number of names in the folder, or zero if it cannot be listed.
size_t clearAbandoned(
    const std::string &folder, const char *kind = Temporary::kPlain,
    const std::function<void(const std::string &workspace)> &finish = {});

} // namespace kiln::formats
