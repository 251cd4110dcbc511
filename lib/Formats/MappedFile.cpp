#include "lib/Formats/MappedFile.h"

#include "lib/Formats/FileError.h"
#include "runtime/Memory.h"

#include <cerrno>
#include <cstdio>
#include <sys/mman.h>
#include <sys/stat.h>

namespace kiln::formats {

std::shared_ptr<const MappedFile> MappedFile::open(const std::string &path) {
  auto close = [](FILE *opened) { std::fclose(opened); };
  std::unique_ptr<FILE, decltype(close)> stream(
      std::fopen(path.c_str(), "rbe"));
  struct stat status;
  if (!stream || fstat(fileno(stream.get()), &status))
    throw systemError(path, "read", errno);

  std::shared_ptr<MappedFile> file(new MappedFile(path));
  if (S_ISFIFO(status.st_mode)) {
    auto piped = std::make_shared<std::string>();
    char chunk[1 << 14];
    while (size_t count = std::fread(chunk, 1, sizeof(chunk), stream.get()))
      piped->append(chunk, count);
    if (std::ferror(stream.get()))
      throw systemError(path, "read", errno);
    file->view = *piped;
    file->owner = piped;
  } else if (!S_ISREG(status.st_mode)) {
    throw Error(Code::InvalidArgument,
                path + ": this is a " +
                    (S_ISDIR(status.st_mode) ? "folder" : "device") +
                    "; give the path of a file");
  } else if (size_t size = status.st_size) {
    void *start =
        mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(stream.get()), 0);
    if (start == MAP_FAILED)
      throw systemError(path, "map", errno);
    file->view = {static_cast<const char *>(start), size};
    file->owner = {start, runtime::Unmap{size}};
  }
  return file;
}

} // namespace kiln::formats
