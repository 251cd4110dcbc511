#pragma once

#include "lib/Model/Formats/InputFile.h"

namespace kiln::formats {

/// Reads weights into a file that has no name, and so cannot be changed, and
/// maps that. Unlike memory, its pages can leave the process once the weights
/// have been packed (`runtime::dropPages`), and it may be larger than the
/// machine's memory. The file is in $TMPDIR, or else /var/tmp. Bytes that are
/// few, or for which there is no room there, are read into memory.
///
/// The bytes outlive the spool. Not thread-safe.
class Spool {
public:
  Spool() = default;
  Spool(const Spool &) = delete;
  Spool &operator=(const Spool &) = delete;
  ~Spool() { closeChunk(); }

  /// As `InputFile::read`.
  Bytes read(const InputFile &file, uint64_t offset, uint64_t count);

private:
  bool openChunk(uint64_t count);
  void closeChunk();
  bool append(const InputFile &file, uint64_t offset, uint64_t count) const;

  /// Tensors share a file and a mapping, for a process may have few of either.
  int descriptor = -1;
  std::shared_ptr<const void> mapping;
  uint64_t capacity = 0, used = 0;
};

} // namespace kiln::formats
