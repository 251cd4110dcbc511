#pragma once

#include "lib/Model/Formats/FileLock.h"

#include <string>
#include <vector>

namespace kiln::formats {

bool isPresent(const std::string &path);

/// The folder that holds `path`; "." if that has no folder part.
std::string folderOf(const std::string &path);

/// The names in `folder`, sorted. There are none if it does not exist.
std::vector<std::string> listFolder(const std::string &folder);

/// All that `folder` and those below it hold but folders, as relative paths.
/// Links are listed, and not followed.
std::vector<std::string> listFilesBelow(const std::string &folder);

/// Creates `folder` and those above it, where they do not exist.
void createFolder(const std::string &folder);

/// Gives a file the name `to` in one step, whatever had that name. Errors name
/// `subject`, or else `to`.
void moveFile(const std::string &from, const std::string &to,
              const std::string &subject = "");

/// Makes writers of several files take turns, across threads and processes,
/// where the file system has locks. It is not recursive.
class FolderLock {
public:
  explicit FolderLock(const std::string &folder);

private:
  FileLock lock;
};

} // namespace kiln::formats
