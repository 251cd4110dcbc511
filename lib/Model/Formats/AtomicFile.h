#pragma once

#include "lib/Model/Formats/Temporary.h"

#include <string>
#include <string_view>

namespace kiln::formats {

/// Writes a file all at once or not at all. The bytes go to a temporary beside
/// `path`, which `commit` renames. Without a successful `commit`, the previous
/// file stays whole and the temporary is removed, after a kill by a later write
/// to that folder. Every failure throws.
///
/// A symbolic link is followed, and a replaced file's permissions are kept. A
/// device or pipe cannot be replaced, so it is written directly.
class AtomicFile {
public:
  enum class Kind {
    Lasting,
    /// For a cache: a crash may tear the file, whatever is at `path` is simply
    /// replaced, and the folder's owner must call `clearAbandoned`.
    Disposable
  };

  explicit AtomicFile(std::string path, Kind kind = Kind::Lasting);
  AtomicFile(const AtomicFile &) = delete;
  AtomicFile &operator=(const AtomicFile &) = delete;
  ~AtomicFile();

  /// Appends `bytes`, unbuffered.
  void write(std::string_view bytes);

  /// Flushes the file to disk and puts it in place. Call it once, last.
  void commit();

private:
  std::string path;
  const Kind kind;
  /// `path` with its symbolic links resolved.
  std::string target;
  /// A device or a pipe has none.
  std::optional<Temporary> temporary;
  int descriptor = -1;
};

/// Writes a whole file through an `AtomicFile`.
void writeFile(const std::string &path, std::string_view bytes);

/// The same, with the bytes of the file at `source`.
void copyFile(const std::string &source, const std::string &path);

} // namespace kiln::formats
