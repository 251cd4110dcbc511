// Reads files. None is ever mapped: a mapping shows whatever is later written
// to its file, and raises SIGBUS once that is truncated.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace kiln::formats {

/// Read-only bytes, and what keeps them alive.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

/// Differs once a file has been replaced or rewritten.
struct FileStamp {
  bool operator==(const FileStamp &) const = default;

  uint64_t inode = 0, size = 0;
  int64_t seconds = 0, nanoseconds = 0;
};

/// A file or a pipe that is open for reading. Every failure throws.
class InputFile {
public:
  explicit InputFile(std::string path);
  InputFile(const InputFile &) = delete;
  InputFile &operator=(const InputFile &) = delete;
  ~InputFile();

  const std::string &path() const { return filePath; }
  int descriptor() const { return opened; }
  /// These two are as they were when it was opened. A pipe's size is zero.
  const FileStamp &stamp() const { return first; }
  uint64_t size() const { return first.size; }

  /// Exactly these bytes, aligned as a tensor's are. It is thread-safe.
  Bytes read(uint64_t offset, uint64_t count) const;
  /// At most `count` bytes from the start, or from the end.
  Bytes head(uint64_t count) const;
  Bytes tail(uint64_t count) const;
  /// Everything. A pipe is read to its end.
  Bytes readAll() const;

private:
  Bytes readStream() const;

  std::string filePath;
  int opened;
  FileStamp first;
};

inline Bytes readFile(const std::string &path) {
  return InputFile(path).readAll();
}

/// Throws unless the file at `path` still has this stamp.
void expectUnchanged(const std::string &path, const FileStamp &stamp);

} // namespace kiln::formats
