// An entry is some bytes followed by a checksum of its name and of those. The
// file "tfkiln-size" has a running total, so that the folder is listed only
// when that passes the limit.

#include "lib/Execution/DiskCache.h"

#include "lib/Execution/BuildId.h"
#include "lib/Model/Digest.h"
#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/Crc32c.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace kiln::execution {
namespace {

constexpr uint64_t kDefaultMegabytes = 512;
/// Of entries. The folder may hold other things too.
constexpr StringLiteral kSuffix = ".tfkiln-code";

uint64_t onDisk(uint64_t bytes) { return alignTo(bytes, 4096); }

std::string checksumOf(const std::string &path, std::string_view bytes) {
  uint32_t crc =
      formats::crc32c(bytes, formats::crc32c(sys::path::filename(path)));
  return {reinterpret_cast<const char *>(&crc), sizeof(crc)};
}

} // namespace

DiskCache::DiskCache() {
  uint32_t megabytes = kDefaultMegabytes;
  if (const char *chosen = std::getenv("TFKILN_CACHE_MB");
      chosen && !to_integer(chosen, megabytes, 10))
    throw kiln::Error(Code::InvalidArgument,
                      "TFKILN_CACHE_MB must be a whole number, not '" +
                          std::string(chosen) + "'");
  limit = uint64_t{megabytes} << 20;
  SmallString<128> path;
  if (const char *chosen = std::getenv("TFKILN_CACHE_DIR"))
    path = chosen;
  else if (sys::path::cache_directory(path))
    sys::path::append(path, "tfkiln");
  if (limit)
    folder = path.str();
}

std::string DiskCache::pathOf(const std::string &key) const {
  return folder + "/" +
         model::Digest().add(kBuildId, compiler::describeHost(), key).finish() +
         kSuffix.str();
}

std::optional<std::string> DiskCache::find(const std::string &key) const {
  if (folder.empty())
    return std::nullopt;
  std::string path = pathOf(key);
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false,
                                    /*IsVolatile=*/true);
  if (!file || (*file)->getBufferSize() < sizeof(uint32_t))
    return std::nullopt;
  StringRef bytes = (*file)->getBuffer().drop_back(sizeof(uint32_t));
  if (!(*file)->getBuffer().ends_with(checksumOf(path, bytes)))
    return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return bytes.str();
}

void DiskCache::insert(const std::string &key, std::string_view bytes) {
  if (folder.empty() ||
      sys::fs::create_directories(folder, /*IgnoreExisting=*/true,
                                  sys::fs::owner_all))
    return;
  try {
    // The checksum makes syncing needless: an entry that is torn is a miss.
    std::string path = pathOf(key);
    formats::AtomicFile file(path, formats::AtomicFile::Kind::Disposable);
    file.write(bytes);
    file.write(checksumOf(path, bytes));
    file.commit();
  } catch (const kiln::Error &) {
    return;
  }
  inserted += onDisk(bytes.size() + sizeof(uint32_t));
}

uint64_t DiskCache::removeOldest(uint64_t bytesToKeep) const {
  formats::clearAbandoned(folder);
  std::vector<std::tuple<sys::TimePoint<>, uint64_t, std::string>> entries;
  uint64_t total = 0;
  std::error_code error;
  for (sys::fs::directory_iterator each(folder, error), end;
       !error && each != end; each.increment(error)) {
    ErrorOr<sys::fs::basic_file_status> status = each->status();
    if (!status || !StringRef(each->path()).ends_with(kSuffix))
      continue;
    total += onDisk(status->getSize());
    entries.emplace_back(status->getLastModificationTime(),
                         onDisk(status->getSize()), each->path());
  }
  llvm::sort(entries);
  for (const auto &[time, bytes, path] : entries)
    if (total > bytesToKeep && !sys::fs::remove(path))
      total -= bytes;
  return total;
}

DiskCache::~DiskCache() {
  uint64_t added = inserted;
  if (!added)
    return;
  formats::FileLock lock(folder + "/tfkiln-size", O_RDWR | O_CREAT | O_NOFOLLOW,
                         0600);
  if (!lock.isOpen())
    return;
  lock.acquire();
  int record = lock.descriptor();
  // The total comes with its complement, which shows damage.
  std::array<uint64_t, 2> stored{};
  bool isSound =
      read(record, stored.data(), sizeof(stored)) == sizeof(stored) &&
      stored[0] == ~stored[1];
  uint64_t total =
      isSound ? SaturatingAdd(stored[0], added) : removeOldest(UINT64_MAX);
  if (total > limit)
    total = removeOldest(limit / 4 * 3);
  stored = {total, ~total};
  std::ignore = pwrite(record, stored.data(), sizeof(stored), 0);
}

} // namespace kiln::execution
