#include "lib/Execution/Compiled/PrivateLibrary.h"

#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/InputFile.h"

#include <dlfcn.h>
#include <elf.h>
#include <functional>
#include <set>
#include <sys/mman.h>
#include <unistd.h>

namespace kiln::compiled {
namespace fs = std::filesystem;
namespace {

Error damaged(const std::string &path) {
  return {Code::DataLoss, path + ": it is truncated or damaged; copy it again"};
}

template <typename T>
T recordAt(const std::string &path, std::string_view bytes, uint64_t offset) {
  T record;
  if (offset > bytes.size() || bytes.copy(reinterpret_cast<char *>(&record),
                                          sizeof(T), offset) != sizeof(T))
    throw damaged(path);
  return record;
}

/// Throws if the file is cut short, on which the loader would raise SIGBUS.
std::vector<Elf64_Shdr> sectionsOf(const std::string &path,
                                   std::string_view bytes) {
  auto header = recordAt<Elf64_Ehdr>(path, bytes, 0);
  std::vector<Elf64_Shdr> sections;
  for (size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr &section = sections.emplace_back(recordAt<Elf64_Shdr>(
        path, bytes, header.e_shoff + i * sizeof(Elf64_Shdr)));
    if (section.sh_type != SHT_NOBITS &&
        (section.sh_offset > bytes.size() ||
         section.sh_size > bytes.size() - section.sh_offset))
      throw damaged(path);
  }
  return sections;
}

std::vector<std::string> librariesNeededBy(const std::string &path) {
  formats::Bytes file = formats::readFile(path);
  std::vector<Elf64_Shdr> sections = sectionsOf(path, file.view);
  std::vector<std::string> names;
  for (const Elf64_Shdr &section : sections) {
    if (section.sh_type != SHT_DYNAMIC || section.sh_link >= sections.size())
      continue;
    const Elf64_Shdr &table = sections[section.sh_link];
    for (size_t at = 0; at < section.sh_size; at += sizeof(Elf64_Dyn)) {
      auto entry = recordAt<Elf64_Dyn>(path, file.view, section.sh_offset + at);
      if (entry.d_tag != DT_NEEDED)
        continue;
      if (table.sh_type != SHT_STRTAB || entry.d_un.d_val >= table.sh_size)
        throw damaged(path);
      std::string_view rest =
          file.view.substr(table.sh_offset + entry.d_un.d_val);
      names.emplace_back(rest.substr(0, rest.find('\0')));
    }
  }
  return names;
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
  sectionsOf(path, bytes.view);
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

// It is found when the library is loaded, as that path may be relative.
const fs::path kOwnFolder = [] {
  Dl_info own{};
  dladdr(reinterpret_cast<void *>(&sectionsOf), &own);
  return fs::weakly_canonical(own.dli_fname).parent_path();
}();

std::vector<std::string> withDependencies(const fs::path &folder,
                                          const std::string &name) {
  std::vector<std::string> order;
  std::set<std::string> seen;
  std::function<void(const std::string &)> add = [&](const std::string &each) {
    if (!each.starts_with("libkiln-") || !seen.insert(each).second)
      return;
    for (const std::string &needed : librariesNeededBy(folder / each))
      add(needed);
    order.push_back(each);
  };
  add(name);
  return order;
}

} // namespace kiln::compiled
