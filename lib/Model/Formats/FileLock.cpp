#include "lib/Model/Formats/FileLock.h"

#include <cerrno>
#include <fcntl.h>
#include <mutex>
#include <pthread.h>
#include <set>
#include <sys/file.h>
#include <unistd.h>
#include <utility>

namespace kiln::formats {
namespace {

/// A lock lasts while any copy of its descriptor does. If a child kept one, a
/// parent that was killed would hold its lock for as long as the child lived.
struct OpenLocks {
  OpenLocks() {
    pthread_atfork([] { all().mutex.lock(); }, [] { all().mutex.unlock(); },
                   [] {
                     for (int *descriptor : all().descriptors)
                       close(std::exchange(*descriptor, -1));
                     all().descriptors.clear();
                     all().mutex.unlock();
                   });
  }

  /// It is never destroyed, for a thread may be saving as the process exits.
  static OpenLocks &all() {
    static auto *locks = new OpenLocks;
    return *locks;
  }

  std::mutex mutex;
  std::set<int *> descriptors;
};

} // namespace

FileLock::FileLock(const std::string &path, int flags, mode_t mode) {
  std::scoped_lock guard(OpenLocks::all().mutex);
  opened = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (isOpen())
    OpenLocks::all().descriptors.insert(&opened);
}

FileLock::~FileLock() {
  if (!isOpen())
    return;
  // A child that has only just started may still have the descriptor.
  flock(opened, LOCK_UN);
  std::scoped_lock guard(OpenLocks::all().mutex);
  OpenLocks::all().descriptors.erase(&opened);
  close(opened);
}

void FileLock::acquire() const {
  while (flock(opened, LOCK_EX) && errno == EINTR)
    continue;
}

// Over NFS, an exclusive lock would need the right to write the file.
bool FileLock::isFree() const { return !flock(opened, LOCK_SH | LOCK_NB); }

} // namespace kiln::formats
