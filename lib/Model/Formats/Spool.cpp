#include "lib/Model/Formats/Spool.h"

#include "runtime/Memory.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <utility>

namespace kiln::formats {
namespace {

constexpr uint64_t kFewestBytes = 128 << 10, kChunkBytes = 64 << 20;

/// Leaves at least as much again to the disk's other users.
bool hasRoom(int descriptor, uint64_t bytes) {
  struct statvfs disk;
  rlimit largestFile;
  return !fstatvfs(descriptor, &disk) &&
         bytes <= disk.f_bavail * disk.f_frsize / 2 &&
         !getrlimit(RLIMIT_FSIZE, &largestFile) &&
         bytes <= largestFile.rlim_cur;
}

} // namespace

Bytes Spool::read(const InputFile &file, uint64_t offset, uint64_t count) {
  if (count < kFewestBytes || (used + count > capacity && !openChunk(count)) ||
      !append(file, offset, count))
    return file.read(offset, count);
  const char *start = static_cast<const char *>(mapping.get()) + used;
  used += count + -count % runtime::kAlignment;
  return {{start, count}, mapping};
}

bool Spool::openChunk(uint64_t count) {
  closeChunk();
  const char *folder = std::getenv("TMPDIR");
  descriptor = open(folder && *folder ? folder : "/var/tmp",
                    O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
  uint64_t size = std::max(count, kChunkBytes);
  if (descriptor < 0 || !hasRoom(descriptor, size))
    return false;
  void *start = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED)
    return false;
  mapping = {start, runtime::Unmap{size}};
  capacity = size;
  return true;
}

void Spool::closeChunk() {
  if (descriptor >= 0)
    close(std::exchange(descriptor, -1));
  mapping.reset();
  capacity = used = 0;
}

bool Spool::append(const InputFile &file, uint64_t offset,
                   uint64_t count) const {
  if (lseek(descriptor, used, SEEK_SET) < 0)
    return false;
  for (off_t next = offset, end = offset + count; next < end;)
    if (ssize_t sent =
            sendfile(descriptor, file.descriptor(), &next, end - next);
        sent == 0 || (sent < 0 && errno != EINTR))
      return false;
  return true;
}

} // namespace kiln::formats
