#include "lib/Model/Formats/Folder.h"

#include "lib/Model/Formats/FileError.h"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>

namespace kiln::formats {
namespace fs = std::filesystem;

bool isPresent(const std::string &path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::string folderOf(const std::string &path) {
  fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

std::vector<std::string> listFolder(const std::string &folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    names.push_back(entry->path().filename());
  if (error && error.value() != ENOENT)
    throw systemError(folder, "list", error.value());
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> listFilesBelow(const std::string &folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error))
    if (std::error_code ignored;
        !fs::is_directory(entry->symlink_status(ignored)))
      files.push_back(entry->path().lexically_relative(folder));
  if (error)
    throw systemError(folder, "list", error.value());
  return files;
}

void createFolder(const std::string &folder) {
  std::error_code error;
  if (fs::create_directories(folder, error); error)
    throw systemError(folder, "create the folder", error.value());
}

void moveFile(const std::string &from, const std::string &to,
              const std::string &subject) {
  if (std::rename(from.c_str(), to.c_str()))
    throw systemError(subject.empty() ? to : subject, "write", errno);
}

FolderLock::FolderLock(const std::string &folder)
    : lock(folder, O_RDONLY | O_DIRECTORY) {
  if (!lock.isOpen())
    throw systemError(folder, "open the folder", errno);
  lock.acquire();
}

} // namespace kiln::formats
