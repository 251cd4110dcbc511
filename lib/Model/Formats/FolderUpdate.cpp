// The workspace holds the new files in "new", hard links to the old ones in
// "old", and a symbolic link, "current", to one of those two. A commit
//
//  1. replaces each NAME in the folder by a link to WORKSPACE/current/NAME,
//  2. turns "current" from "old" to "new", and
//  3. settles: moves each file over the link that leads to it.
//
// Only the second step changes what any name holds. Settling is right after any
// step, so it also undoes a commit that fails, and tidies after a kill.

#include "lib/Model/Formats/FolderUpdate.h"

#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/InputFile.h"

#include <filesystem>
#include <set>
#include <sys/stat.h>
#include <unistd.h>

namespace kiln::formats {
namespace fs = std::filesystem;
namespace {

constexpr const char *kKind = "update";

/// Unlike `isPresent`, this does not follow a link.
fs::file_status entryAt(const fs::path &path) {
  std::error_code ignored;
  return fs::symlink_status(path, ignored);
}

/// Empty if `path` is not a link.
fs::path targetOf(const fs::path &path) {
  std::error_code ignored;
  return fs::read_symlink(path, ignored);
}

void removeFile(const fs::path &path) {
  if (unlink(path.c_str()) && errno != ENOENT)
    throw systemError(path, "remove", errno);
}

/// Makes `path` a link to `target` in one step, whatever it was.
void replaceByLink(const fs::path &workspace, const fs::path &path,
                   const fs::path &target) {
  fs::path link = workspace / "link";
  if (symlink(target.c_str(), link.c_str()))
    throw systemError(path, "write", errno);
  moveFile(link, path);
}

void duplicate(const fs::path &from, const fs::path &to) {
  if (std::error_code error; !fs::copy_file(from, to, error))
    throw systemError(from, "copy", error.value());
}

/// Sorted, so a link such as "a.so" is moved before its target "a.so.0".
std::set<std::string> namesIn(const fs::path &side) {
  std::set<std::string> names;
  if (fs::is_directory(entryAt(side)))
    for (const std::string &name : listFilesBelow(side))
      names.insert(name);
  return names;
}

void settle(const fs::path &folder, const fs::path &workspace) {
  fs::path side = targetOf(workspace / "current");
  if (side != "old" && side != "new")
    return;
  std::set<std::string> kept = namesIn(workspace / side),
                        names = namesIn(workspace / "old");
  names.merge(namesIn(workspace / "new"));
  for (const std::string &name : names) {
    if (!targetOf(folder / name)
             .native()
             .ends_with((workspace.filename() / "current" / name).native()))
      continue;
    if (kept.contains(name))
      moveFile(workspace / side / name, folder / name);
    else
      removeFile(folder / name);
  }
}

/// The caller holds the folder's lock.
void settleAbandoned(const std::string &folder) {
  clearAbandoned(folder, kKind,
                 [&](const std::string &left) { settle(folder, left); });
}

fs::path resolve(const fs::path &path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  if (error)
    throw systemError(path, "write", error.value());
  return real;
}

} // namespace

FolderUpdate::FolderUpdate(std::string destination, std::string keyFile)
    : folder(std::move(destination)), key(std::move(keyFile)),
      existed(isPresent(folder)) {
  createFolder(folder);
  FolderLock lock(folder);
  settleAbandoned(folder);
  workspace = resolve(temporary.emplace(folder, folder, kKind).workspace());
}

FolderUpdate::~FolderUpdate() {
  temporary.reset();
  // This leaves a folder that has anything in it.
  if (!existed)
    rmdir(folder.c_str());
}

std::string FolderUpdate::place(const std::string &name) const {
  std::string path = workspace + "/new/" + name;
  createFolder(folderOf(path));
  return path;
}

void FolderUpdate::copy(const std::string &source,
                        const std::string &name) const {
  duplicate(source, place(name));
}

std::string FolderUpdate::scratch(const std::string &name) const {
  createFolder(workspace + "/scratch");
  return workspace + "/scratch/" + name;
}

void FolderUpdate::expectReplaceable(const std::string &name) const {
  fs::path path = fs::path(folder) / name;
  if (fs::is_directory(entryAt(path)))
    throw Error(Code::AlreadyExists,
                path.string() + ": a folder is in the way; move it");
  createFolder(path.parent_path());
  struct stat there, here;
  if (stat(path.parent_path().c_str(), &there) ||
      stat(workspace.c_str(), &here))
    throw systemError(path, "write", errno);
  if (there.st_dev != here.st_dev)
    throw Error(Code::FailedPrecondition,
                path.parent_path().string() +
                    ": it is on another file system than " + folder +
                    ", so the two cannot change together; give a new folder");
}

void FolderUpdate::redirect(const std::string &name) const {
  fs::path path = fs::path(folder) / name, parent = resolve(path.parent_path());
  fs::path work = workspace, old = work / "old" / name;
  createFolder(old.parent_path());
  if (fs::is_symlink(entryAt(path)))
    replaceByLink(work, old, parent / targetOf(path));
  else if (fs::exists(entryAt(path)) && link(path.c_str(), old.c_str()))
    duplicate(path, old);
  replaceByLink(work, path,
                (work / "current" / name).lexically_relative(parent));
}

void FolderUpdate::moveOneByOne(const std::vector<std::string> &names) {
  fs::path root = folder, fresh = workspace + "/new";
  removeFile(root / key);
  try {
    for (const std::string &name : names)
      if (!fs::exists(entryAt(fresh / name)))
        removeFile(root / name);
      else if (name != key)
        moveFile(fresh / name, root / name);
    moveFile(fresh / key, root / key);
  } catch (const Error &error) {
    temporary->abandon();
    throw Error(error.code(), error.what() + ("; the files that were not "
                                              "moved into place are in " +
                                              fresh.string()));
  }
}

void FolderUpdate::commit(const std::vector<std::string> &obsolete) {
  fs::path work = workspace;
  std::set<std::string> names = namesIn(work / "new");
  for (const std::string &name : names)
    if (fs::path path = work / "new" / name; !fs::is_symlink(entryAt(path)))
      if (InputFile file(path); fsync(file.descriptor()))
        throw systemError(fs::path(folder) / name, "write", errno);

  FolderLock lock(folder);
  settleAbandoned(folder);
  for (const std::string &name : obsolete)
    if (fs::exists(entryAt(fs::path(folder) / name)))
      names.insert(name);
  for (const std::string &name : names)
    expectReplaceable(name);
  if (symlink("old", (work / "current").c_str())) {
    if (errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS)
      throw systemError(folder, "write", errno);
    return moveOneByOne({names.begin(), names.end()});
  }

  std::exception_ptr failure;
  try {
    for (const std::string &name : names)
      redirect(name);
    replaceByLink(work, work / "current", "new");
  } catch (...) {
    failure = std::current_exception();
  }
  try {
    settle(folder, work);
  } catch (...) {
    // Links still lead into the workspace.
    temporary->abandon();
    throw;
  }
  if (failure)
    std::rethrow_exception(failure);
}

} // namespace kiln::formats
