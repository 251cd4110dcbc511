#include "lib/Execution/Compiled/PrivateLibrary.h"

#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/InputFile.h"

#include <dlfcn.h>
#include <elf.h>
#include <filesystem>
#include <sys/mman.h>
#include <unistd.h>

namespace kiln::compiled {
namespace fs = std::filesystem;
namespace {

/// The loader raises SIGBUS on a library that is cut short. Linkers put the
/// table of sections last.
bool isWhole(std::string_view bytes) {
  Elf64_Ehdr header;
  return bytes.copy(reinterpret_cast<char *>(&header), sizeof(header)) ==
             sizeof(header) &&
         header.e_shoff <= bytes.size() &&
         size_t{header.e_shnum} * header.e_shentsize <=
             bytes.size() - header.e_shoff;
}

} // namespace

PrivateLibrary::PrivateLibrary(std::string file)
    : path(std::move(file)),
      descriptor(memfd_create(fs::path(path).filename().c_str(), MFD_CLOEXEC)) {
  if (descriptor < 0)
    throw formats::systemError(path, "load", errno);
  try {
    load();
  } catch (...) {
    close(descriptor);
    throw;
  }
}

PrivateLibrary::~PrivateLibrary() {
  dlclose(handle);
  close(descriptor);
}

void PrivateLibrary::load() {
  formats::Bytes bytes = formats::readFile(path);
  if (!isWhole(bytes.view))
    throw Error(Code::DataLoss,
                path + ": it is truncated or damaged; copy it again");
  for (std::string_view rest = bytes.view; !rest.empty();) {
    ssize_t count = write(descriptor, rest.data(), rest.size());
    if (count < 0)
      throw formats::systemError(path, "load", errno);
    rest.remove_prefix(count);
  }
  // A debugger would take "/proc/self" for its own.
  std::error_code error;
  fs::path process = fs::canonical("/proc/self", error);
  if (error)
    throw formats::systemError(path, "load without /proc", error.value());
  handle = dlopen((process / "fd" / std::to_string(descriptor)).c_str(),
                  RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    throw Error(Code::FailedPrecondition, path + ": cannot load: " + dlerror());
}

void *PrivateLibrary::addressOf(const char *symbol) const {
  if (void *address = dlsym(handle, symbol))
    return address;
  throw Error(Code::FailedPrecondition,
              path + ": it has no symbol " + symbol + "; copy it again");
}

} // namespace kiln::compiled
