#include "lib/Model/Formats/Temporary.h"

#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/Folder.h"

#include <fcntl.h>
#include <filesystem>
#include <random>

namespace kiln::formats {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kPrefix = ".tfkiln-";
constexpr const char *kWorkspaceSuffix = ".d";

bool isTemporary(std::string_view name, std::string_view kind) {
  size_t end = name.find_first_not_of("0123456789", kPrefix.size());
  return name.starts_with(kPrefix) && end != name.npos &&
         end > kPrefix.size() && name[end] == '.' &&
         name.substr(end + 1) == kind;
}

/// The file goes last, for its lock guards the workspace.
void removeTemporary(const std::string &path) {
  std::error_code error;
  if (fs::remove_all(path + kWorkspaceSuffix, error); !error)
    fs::remove_all(path, error);
}

} // namespace

Temporary::Temporary(const std::string &folder, const std::string &subject,
                     const char *kind) {
  std::random_device random;
  while (true) {
    filePath =
        fs::path(folder) /
        (std::string(kPrefix) +
         std::to_string(uint64_t{random()} << 32 | random()) + "." + kind);
    file.emplace(filePath, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (!file->isOpen() && errno == ENOENT)
      throw Error(Code::NotFound, subject +
                                      ": cannot write: its folder does not "
                                      "exist; create the folder first");
    if (!file->isOpen())
      throw systemError(subject, "write", errno);
    file->acquire();
    // Until it was locked, another writer could take it for abandoned.
    if (isPresent(filePath))
      return;
  }
}

Temporary::~Temporary() {
  if (!isAbandoned)
    removeTemporary(filePath);
}

std::string Temporary::workspace() const {
  createFolder(filePath + kWorkspaceSuffix);
  return filePath + kWorkspaceSuffix;
}

size_t clearAbandoned(const std::string &folder, const char *kind,
                      const std::function<void(const std::string &)> &finish) {
  std::vector<std::string> names;
  try {
    names = listFolder(folder);
  } catch (const Error &) {
    // A folder may take files without showing them.
    return 0;
  }
  for (const std::string &name : names) {
    bool isPlain = isTemporary(name, Temporary::kPlain);
    if (!isPlain && !isTemporary(name, kind))
      continue;
    std::string path = fs::path(folder) / name;
    FileLock lock(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (!lock.isOpen() || !lock.isFree())
      continue;
    std::error_code ignored;
    if (std::string workspace = path + kWorkspaceSuffix;
        !isPlain && fs::is_directory(fs::symlink_status(workspace, ignored)))
      finish(workspace);
    removeTemporary(path);
  }
  return names.size();
}

} // namespace kiln::formats
