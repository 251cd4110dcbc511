#pragma once

#include <string>
#include <sys/types.h>

namespace kiln::formats {

/// An open file or folder that can be locked, against other threads and
/// processes. The lock ends with this object or its process: a child of `fork`
/// does not keep the descriptor.
class FileLock {
public:
  /// The arguments are those of `open`. A failure leaves its cause in `errno`.
  FileLock(const std::string &path, int flags, mode_t mode = 0);
  FileLock(const FileLock &) = delete;
  FileLock &operator=(const FileLock &) = delete;
  ~FileLock();

  bool isOpen() const { return opened >= 0; }
  int descriptor() const { return opened; }

  /// Waits until nothing else holds it, where the file system has locks.
  void acquire() const;
  /// Whether it is known that nothing has acquired it. Then nothing can, for as
  /// long as this object lasts.
  bool isFree() const;

private:
  int opened;
};

} // namespace kiln::formats
