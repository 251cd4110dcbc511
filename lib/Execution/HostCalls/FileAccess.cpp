#include "lib/Execution/HostCalls/FileAccess.h"

#include "lib/Execution/HostCalls/HostCalls.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/Unicode.h"

#include <climits>
#include <filesystem>
#include <fnmatch.h>

namespace kiln::host {
namespace fs = std::filesystem;
namespace {

/// Where `path` leads. Unlike `fs::weakly_canonical`, this follows a link whose
/// target does not exist yet, and gives up on a `..` that cannot be followed.
std::optional<fs::path> resolve(const fs::path &path, int linksLeft = 40) {
  std::error_code error;
  if (path.empty() || path.native().find('\0') != std::string::npos)
    return std::nullopt;
  fs::path full = fs::absolute(path, error);
  if (fs::path real = fs::canonical(full, error); !error)
    return real;
  if (full.native().size() > PATH_MAX || full.filename() == ".." ||
      !full.has_relative_path() || !linksLeft)
    return std::nullopt;
  if (fs::path target = fs::read_symlink(full, error); !error)
    return resolve(full.parent_path() / target, linksLeft - 1);
  std::optional<fs::path> folder = resolve(full.parent_path(), linksLeft);
  if (!folder || !full.has_filename() || full.filename() == ".")
    return folder;
  return *folder / full.filename();
}

std::string resolveFolder(const std::string &folder) {
  if (std::optional<fs::path> real = resolve(folder))
    return *real / "";
  throw Error(Code::InvalidArgument,
              formats::quote(folder) +
                  " cannot be allowed: it names no folder");
}

bool isWithin(const std::vector<std::string> &folders,
              const std::string &path) {
  std::optional<fs::path> real = resolve(path);
  return real && std::ranges::any_of(folders, [&](const std::string &folder) {
           return (*real / "").native().starts_with(folder);
         });
}

template <typename Predicate> bool anyFed(const Call &call, Predicate matches) {
  return std::ranges::any_of(call.run.feeds, [&](const auto &feed) {
    const Tensor &tensor = feed.second;
    return tensor.dtype() == DType::String &&
           std::ranges::any_of(tensor.values<std::string>(), matches);
  });
}

/// Whether `prefix` is `fed`, one of its shards, or
/// "FED_temp/part-00000-of-00002".
bool isDerived(const std::string &prefix, const std::string &fed) {
  if (fed.empty() || !prefix.starts_with(fed) ||
      prefix.find('\0') != prefix.npos)
    return false;
  const char *rest = prefix.c_str() + fed.size();
  auto matches = [&](const char *pattern) {
    return fnmatch(pattern, rest, FNM_PATHNAME) == 0;
  };
  std::error_code ignored;
  return !*rest || matches(R"(-?????-of-?????)") ||
         (matches("_temp*/part*") &&
          !fs::is_symlink(formats::folderOf(prefix), ignored));
}

} // namespace

Error denied(const std::string &action, const std::string &path) {
  return {Code::PermissionDenied,
          "the model may not " + action + " " + formats::quote(path) +
              "; to let it, give --allow-" + action +
              " with the folder that this leads to, or under TensorFlow's C "
              "API set TFKILN_ALLOW_" +
              (action == "read" ? "READ" : "WRITE")};
}

FileAccess::FileAccess(const std::vector<std::string> &toRead,
                       const std::vector<std::string> &toWrite,
                       const std::string &modelFolder) {
  if (!modelFolder.empty())
    readable.push_back(resolveFolder(modelFolder));
  std::ranges::transform(toRead, std::back_inserter(readable), resolveFolder);
  std::ranges::transform(toWrite, std::back_inserter(writable), resolveFolder);
}

bool FileAccess::mayRead(const std::string &path) const {
  return isWithin(readable, path) || mayWrite(path);
}

bool FileAccess::mayWrite(const std::string &path) const {
  return isWithin(writable, path);
}

bool isFedPrefix(const Call &call, const std::string &prefix) {
  return anyFed(call,
                [&](const std::string &fed) { return isDerived(prefix, fed); });
}

void requireReadable(const Call &call, const std::string &path) {
  if (!anyFed(call, [&](const std::string &fed) { return fed == path; }) &&
      !call.environment.files.mayRead(path))
    throw denied("read", path);
}

void requireWritable(const Call &call, const std::string &path) {
  if (!call.environment.files.mayWrite(path))
    throw denied("write", path);
}

} // namespace kiln::host
