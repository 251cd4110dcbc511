#include "lib/Model/Formats/InputFile.h"

#include "lib/Model/Formats/FileError.h"
#include "runtime/Memory.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kiln::formats {
namespace {

FileStamp stampOf(const struct stat &status) {
  return {status.st_ino,
          S_ISREG(status.st_mode) ? static_cast<uint64_t>(status.st_size) : 0,
          status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

Error changed(const std::string &path) {
  return {Code::FailedPrecondition,
          path + ": it changed while it was being read; try again once it has "
                 "been written"};
}

} // namespace

InputFile::InputFile(std::string path)
    : filePath(std::move(path)),
      opened(open(filePath.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (opened < 0)
    throw systemError(filePath, "read", errno);
  struct stat status{};
  fstat(opened, &status);
  if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) {
    close(opened);
    throw Error(Code::InvalidArgument,
                filePath + ": this is a " +
                    (S_ISDIR(status.st_mode) ? "folder" : "device") +
                    "; give the path of a file");
  }
  first = stampOf(status);
}

InputFile::~InputFile() { close(opened); }

Bytes InputFile::read(uint64_t offset, uint64_t count) const {
  std::shared_ptr<void> memory;
  try {
    memory = runtime::allocate(count);
  } catch (const Error &error) {
    throw locate(filePath, error);
  }
  auto *start = static_cast<char *>(memory.get());
  for (uint64_t done = 0; done < count;) {
    ssize_t more = pread(opened, start + done, count - done, offset + done);
    if (more > 0)
      done += more;
    else if (more == 0)
      throw changed(filePath);
    else if (errno != EINTR)
      throw systemError(filePath, "read", errno);
  }
  return {{start, count}, std::move(memory)};
}

Bytes InputFile::head(uint64_t count) const {
  return read(0, std::min(count, size()));
}

Bytes InputFile::tail(uint64_t count) const {
  count = std::min(count, size());
  return read(size() - count, count);
}

Bytes InputFile::readAll() const {
  if (!size())
    return readStream();
  Bytes bytes = read(0, size());
  if (struct stat status; fstat(opened, &status) || stampOf(status) != first)
    throw changed(filePath);
  return bytes;
}

Bytes InputFile::readStream() const {
  auto bytes = std::make_shared<std::string>();
  char chunk[1 << 14];
  while (ssize_t count = ::read(opened, chunk, sizeof(chunk))) {
    if (count > 0)
      bytes->append(chunk, count);
    else if (errno != EINTR)
      throw systemError(filePath, "read", errno);
    if (bytes->size() > runtime::memoryLimit())
      throw systemError(filePath, "read", ENOMEM);
  }
  return {*bytes, bytes};
}

void expectUnchanged(const std::string &path, const FileStamp &stamp) {
  if (struct stat status;
      stat(path.c_str(), &status) || stampOf(status) != stamp)
    throw changed(path);
}

} // namespace kiln::formats
