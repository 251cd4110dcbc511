// An entry is an object file followed by a hash of its key and its bytes. The
// file "tfkiln-size" has a running total, so that the folder is listed only
// when that passes the limit.

#include "lib/Execution/DiskCache.h"

#include "kiln/Error.h"
#include "lib/Compiler/Codegen/Common/Target.h"
#include "lib/Model/Formats/FileLock.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace kiln::jit {
namespace {

constexpr size_t kHashBytes = 16;
constexpr uint64_t kDefaultMegabytes = 512;
/// Of entries and temporaries. The folder may hold other things too.
constexpr StringLiteral kSuffix = ".tfkiln-code";

uint64_t onDisk(uint64_t bytes) { return alignTo(bytes, 4096); }

std::string hashOf(ArrayRef<StringRef> parts) {
  BLAKE3 hash;
  for (StringRef part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(part);
  }
  return toHex(hash.final<kHashBytes>(), /*LowerCase=*/true);
}

/// Identifies the program or library that holds `address`. Without a build id
/// it differs in every process, so nothing stale is ever found.
std::string buildOf(const void *address) {
  Dl_info info{};
  dladdr(address, &info);
  // The name of the main program is only what it was started as.
  StringRef path = info.dli_fname ? info.dli_fname : "";
  auto file = object::ObjectFile::createObjectFile(
      path.contains(".so") ? path : "/proc/self/exe");
  if (!file)
    consumeError(file.takeError());
  else if (object::BuildIDRef id = object::getBuildID(file->getBinary());
           !id.empty())
    return toHex(id);
  return std::to_string(
      std::chrono::system_clock::now().time_since_epoch().count());
}

std::string describeCompiler() {
  SmallVector<std::string> parts;
  for (const auto &feature : sys::getHostCPUFeatures())
    if (feature.second)
      parts.push_back(feature.first().str());
  llvm::sort(parts);
  parts.append({sys::getHostCPUName().str(),
                std::to_string(codegen::Target::host().cacheBytes),
                buildOf(reinterpret_cast<const void *>(&describeCompiler)),
                buildOf(sys::getHostCPUName().data())});
  return join(parts, " ");
}

} // namespace

CodeCache::CodeCache() {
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
  if (limit && !path.empty() &&
      !sys::fs::create_directories(path, /*IgnoreExisting=*/true,
                                   sys::fs::owner_all))
    folder = path.str();
}

std::string CodeCache::keyFor(StringRef source) {
  static const std::string compiler = describeCompiler();
  return hashOf({compiler, source});
}

std::string CodeCache::pathOf(StringRef key) const {
  return (folder + "/" + key + kSuffix).str();
}

std::unique_ptr<MemoryBuffer> CodeCache::find(StringRef key) const {
  if (folder.empty())
    return nullptr;
  auto file = MemoryBuffer::getFile(pathOf(key), /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false,
                                    /*IsVolatile=*/true);
  if (!file || (*file)->getBufferSize() < 2 * kHashBytes)
    return nullptr;
  StringRef object = (*file)->getBuffer().drop_back(2 * kHashBytes);
  if (!(*file)->getBuffer().ends_with(hashOf({key, object})))
    return nullptr;
  utimensat(AT_FDCWD, pathOf(key).c_str(), nullptr, 0);
  return MemoryBuffer::getMemBufferCopy(object, key);
}

void CodeCache::insert(StringRef key, StringRef object) {
  if (folder.empty())
    return;
  // The hash makes syncing needless: an entry that a crash tears is a miss.
  int descriptor = -1;
  SmallString<128> temporary;
  if (sys::fs::createUniqueFile(pathOf("tmp-%%%%%%%%%%%%"), descriptor,
                                temporary))
    return;
  raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  stream << object << hashOf({key, object});
  stream.close();
  if (stream.has_error() || sys::fs::rename(temporary, pathOf(key)))
    std::ignore = sys::fs::remove(temporary);
  stream.clear_error();
  inserted += onDisk(object.size() + 2 * kHashBytes);
}

uint64_t CodeCache::removeOldest(uint64_t bytesToKeep) const {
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

void CodeCache::trim() {
  uint64_t added = inserted.exchange(0);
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

} // namespace kiln::jit
