#include "lib/Model/Formats/CheckpointPath.h"

#include "kiln/Error.h"
#include "lib/Model/Formats/BundleIndex.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/InputFile.h"

#include <filesystem>
#include <fnmatch.h>

namespace kiln::formats {
namespace fs = std::filesystem;
namespace {

constexpr size_t kShardLength = std::string_view("-00001-of-00002").size();
constexpr const char *kShardPattern =
    "-[0-9?][0-9?][0-9?][0-9?][0-9?]-of-[0-9?][0-9?][0-9?][0-9?][0-9?]";

/// `path` without an ending such as "-00001-of-00002" or "-?????-of-00002".
std::string withoutShard(const std::string &path) {
  size_t start = path.size() - std::min(path.size(), kShardLength);
  return fnmatch(kShardPattern, path.c_str() + start, 0)
             ? path
             : path.substr(0, start);
}

/// The files called `stem` and then the numbers of a shard.
std::vector<std::string> shardsOf(const std::string &stem) {
  std::string own = fs::path(stem).filename();
  std::vector<std::string> shards;
  for (const std::string &name : listFolder(folderOf(stem)))
    if (name != own && withoutShard(name) == own)
      shards.push_back(stem + name.substr(own.size()));
  return shards;
}

bool isFile(const std::string &path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool isTable(const std::string &path) {
  return isFile(path) &&
         InputFile(path).tail(kTableMagic.size()).view == kTableMagic;
}

std::string findInFolder(const fs::path &folder) {
  std::optional<std::string> latest = latestCheckpoint(folder);
  if (latest && !checkpointFiles(*latest).empty())
    return *latest;
  if (fs::path saved = folder / "variables" / "variables";
      isCheckpointPrefix(saved))
    return saved;
  std::vector<std::string> prefixes;
  for (const std::string &name : listFolder(folder))
    if (name.ends_with(".index"))
      prefixes.push_back((folder / name).replace_extension());
  if (prefixes.size() == 1 && !latest)
    return prefixes.front();

  std::string problem = folder.string() + ": ";
  if (latest)
    problem +=
        "its 'checkpoint' file names '" + *latest + "', which is missing";
  else
    problem += prefixes.empty() ? "this folder holds no checkpoint"
                                : "this folder holds several checkpoints";
  throw Error(Code::NotFound,
              problem +
                  (prefixes.empty()
                       ? "; copy the .index and .data-* files there"
                       : "; give a prefix, such as '" + prefixes.back() + "'"));
}

} // namespace

bool isCheckpointPrefix(const std::string &path) {
  return isPresent(path + ".index") ||
         (!path.ends_with(".index") && isTable(path)) ||
         (!isPresent(withoutShard(path)) &&
          !withoutShard(path).ends_with(".data") &&
          !shardsOf(withoutShard(path)).empty());
}

std::string findCheckpointPrefix(const std::string &path) {
  if (isPresent(path + ".index"))
    return path;
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    return findInFolder(path);
  fs::path file = path;
  if (file.filename() == kStateFile && !isTable(path))
    return findInFolder(folderOf(path));
  std::string extension = file.extension();
  if (extension == ".index" || extension == ".meta" ||
      extension.starts_with(".data-"))
    return file.replace_extension();
  return withoutShard(path);
}

bool namesCheckpoint(const std::string &path) {
  if (!isPresent(path))
    return isCheckpointPrefix(path);
  // A shard holds only raw values, so its name is all that identifies it.
  return isTable(path) || withoutShard(path).ends_with(".data") ||
         (fs::path(path).filename() == kStateFile && readState(folderOf(path)));
}

std::optional<std::string> latestCheckpoint(const std::string &folder) {
  std::optional<CheckpointState> state = readState(folder);
  if (!state)
    return std::nullopt;
  return isPresent(state->latest + ".index") ? state->latest
                                             : withoutShard(state->latest);
}

void removeCheckpoint(const std::string &prefix) {
  std::error_code ignored;
  fs::remove(prefix + ".index", ignored);
  for (const std::string &shard : shardsOf(prefix + ".data"))
    fs::remove(shard, ignored);
}

std::vector<std::string> checkpointFiles(const std::string &prefix) {
  std::vector<std::string> files = shardsOf(prefix + ".data");
  if (isPresent(prefix + ".index"))
    files.insert(files.begin(), prefix + ".index");
  if (!files.empty())
    return files;
  return isTable(prefix) ? std::vector{prefix} : shardsOf(withoutShard(prefix));
}

std::vector<std::string> legacyCheckpointFiles(const std::string &prefix) {
  if (isFile(prefix))
    return {prefix};
  std::vector<std::string> shards = shardsOf(withoutShard(prefix));
  if (shards.empty())
    return shards;
  std::string count = shards.back().substr(shards.back().rfind('-') + 1);
  if (std::strtoul(count.c_str(), nullptr, 10) != shards.size())
    throw Error(Code::NotFound,
                prefix + ": the checkpoint has " +
                    std::to_string(shards.size()) +
                    " files that should be '*-of-" + count +
                    "'; copy every one of its shards, and no others");
  return shards;
}

std::string metaGraphPath(const std::string &prefix) {
  return withoutShard(prefix) + ".meta";
}

} // namespace kiln::formats
