#include "lib/Model/Formats/AtomicFile.h"

#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/InputFile.h"

#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace kiln::formats {
namespace fs = std::filesystem;
namespace {

/// Unlike `fs::canonical`, this follows a link to a file that does not exist.
fs::path followLinks(const std::string &path) {
  constexpr int kMaxLinks = 40;
  fs::path current = path;
  for (int i = 0; i < kMaxLinks; ++i) {
    std::error_code notALink;
    fs::path next = fs::read_symlink(current, notALink);
    if (notALink)
      return current;
    current = current.parent_path() / next;
  }
  throw systemError(path, "write", ELOOP);
}

/// To list a folder for each of its files would take quadratic time, so a long
/// listing is paid for over the writes that follow it.
void clearAbandonedAtTimes(const std::string &folder) {
  constexpr size_t kNamesPerWrite = 256;
  thread_local size_t debt = 0;
  debt = debt > kNamesPerWrite ? debt - kNamesPerWrite : clearAbandoned(folder);
}

} // namespace

AtomicFile::AtomicFile(std::string filePath, Kind kind)
    : path(std::move(filePath)), kind(kind), target(path) {
  if (kind == Kind::Disposable) {
    descriptor = temporary.emplace(folderOf(path), path).descriptor();
    return;
  }
  struct stat previous;
  bool exists = stat(path.c_str(), &previous) == 0;
  if (exists && !S_ISREG(previous.st_mode)) {
    descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
      throw systemError(path, "write", errno);
    return;
  }
  target = followLinks(path);
  clearAbandonedAtTimes(folderOf(target));
  descriptor = temporary.emplace(folderOf(target), path).descriptor();
  if (exists)
    fchmod(descriptor, previous.st_mode & 0777);
}

AtomicFile::~AtomicFile() {
  if (!temporary && descriptor >= 0)
    close(descriptor);
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0)
      bytes.remove_prefix(count);
    else if (errno != EINTR)
      throw systemError(path, "write", errno);
  }
}

void AtomicFile::commit() {
  int written = std::exchange(descriptor, -1);
  if (temporary ? kind == Kind::Lasting && fsync(written) : close(written))
    throw systemError(path, "write", errno);
  if (temporary)
    moveFile(temporary->path(), target, path);
  temporary.reset();
}

void writeFile(const std::string &path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

void copyFile(const std::string &source, const std::string &path) {
  constexpr uint64_t kStep = 1 << 20;
  InputFile input(source);
  AtomicFile file(path);
  for (uint64_t done = 0; done < input.size(); done += kStep)
    file.write(input.read(done, std::min(kStep, input.size() - done)).view);
  file.commit();
}

} // namespace kiln::formats
