#include "lib/Api/Keras/Hdf5.h"

#include "lib/Execution/Archive.h"
#include "lib/Execution/Compiled/PrivateLibrary.h"
#include "lib/Model/Formats/FileError.h"

#include "llvm/ADT/ScopeExit.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kiln::keras {
namespace {

class MemoryFile {
public:
  MemoryFile() : descriptor(memfd_create("hdf5", MFD_CLOEXEC)) {
    if (descriptor < 0)
      throw formats::systemError("a file in memory", "create", errno);
  }
  MemoryFile(const MemoryFile &) = delete;
  MemoryFile &operator=(const MemoryFile &) = delete;
  ~MemoryFile() { close(descriptor); }

  const int descriptor;
};

/// Only its output tells how it ended: a host that ignores SIGCHLD has no
/// status to wait for.
void runProgram(int input, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  llvm::scope_exit destroy([&] { posix_spawn_file_actions_destroy(&actions); });
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
                                   O_WRONLY, 0);
  std::string name = compiled::kOwnFolder / "kiln-hdf5";
  char *arguments[] = {name.data(), nullptr};
  pid_t child = 0;
  if (int number = posix_spawn(&child, name.c_str(), &actions, nullptr,
                               arguments, environ))
    throw formats::systemError(name, "run", number);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

/// Gives the failure that the records end with, if they do.
std::optional<Error> decode(archive::Reader read, Hdf5 &file) {
  for (;;) {
    Hdf5Record record = Hdf5Record::End;
    std::string path, text;
    Code code = Code::DataLoss;
    switch (read(record); record) {
    case Hdf5Record::Dataset:
      read(path);
      read(file.datasets[path]);
      break;
    case Hdf5Record::Attribute:
      read(path, text);
      read(file.attributes[{path, text}]);
      break;
    case Hdf5Record::Failure:
      read(code, text);
      return Error(code, text);
    default:
      return std::nullopt;
    }
  }
}

} // namespace

std::vector<std::string> Hdf5::texts(const std::string &group,
                                     const std::string &name) const {
  if (auto whole = attributes.find({group, name}); whole != attributes.end())
    return whole->second;
  std::vector<std::string> joined;
  for (int i = 0;; ++i) {
    auto piece = attributes.find({group, name + std::to_string(i)});
    if (piece == attributes.end())
      return joined;
    joined.insert(joined.end(), piece->second.begin(), piece->second.end());
  }
}

Hdf5 readHdf5(int descriptor) {
  MemoryFile output;
  runProgram(descriptor, output.descriptor);
  size_t size = lseek(output.descriptor, 0, SEEK_END);
  if (!size)
    throw damagedHdf5();
  void *start =
      mmap(nullptr, size, PROT_READ, MAP_SHARED, output.descriptor, 0);
  if (start == MAP_FAILED)
    throw formats::systemError("its weights", "map", errno);
  std::shared_ptr<void> owner(start, [size](void *all) { munmap(all, size); });

  Hdf5 file;
  std::optional<Error> failure;
  try {
    failure = decode({{static_cast<char *>(start), size}, owner}, file);
  } catch (const Error &) {
    throw damagedHdf5();
  }
  if (failure)
    throw Error(*failure);
  return file;
}

Hdf5 readHdf5(std::string_view bytes) {
  MemoryFile input;
  while (!bytes.empty()) {
    ssize_t count = write(input.descriptor, bytes.data(), bytes.size());
    if (count < 0)
      throw formats::systemError("its weights", "unpack", errno);
    bytes.remove_prefix(count);
  }
  return readHdf5(input.descriptor);
}

} // namespace kiln::keras
