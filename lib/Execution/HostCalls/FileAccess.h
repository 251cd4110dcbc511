// A model is data: its ops may read its own folder and the paths that the
// caller feeds, and touch nothing else unless the caller allows it.

#pragma once

#include "kiln/Error.h"

#include <string>
#include <vector>

namespace kiln::host {

struct Call;

/// The folders whose contents a session's ops may touch.
class FileAccess {
public:
  FileAccess() = default;
  /// What may be written may also be read, and so may the model's own folder.
  FileAccess(const std::vector<std::string> &toRead,
             const std::vector<std::string> &toWrite,
             const std::string &modelFolder = "");

  /// These judge where `path` leads, after `..` and symbolic links.
  bool mayRead(const std::string &path) const;
  bool mayWrite(const std::string &path) const;

private:
  std::vector<std::string> readable, writable;
};

/// The PermissionDenied for "read" or "write".
Error denied(const std::string &action, const std::string &path);

/// Each throws PermissionDenied, saying what to do, unless an op may do that.
/// A file that is fed to the run may be read, but not written.
void requireReadable(const Call &call, const std::string &path);
void requireWritable(const Call &call, const std::string &path);

/// Savers are fed a checkpoint's prefix, so that may be read and written, and
/// so may the temporaries that they derive from it.
bool isFedPrefix(const Call &call, const std::string &prefix);

} // namespace kiln::host
