#include "lib/Formats/CheckpointPath.h"

#include "lib/Formats/AtomicFile.h"
#include "lib/Formats/BundleIndex.h"
#include "lib/Formats/Folder.h"
#include "lib/Formats/InputFile.h"
#include "lib/Formats/ModelKind.h"
#include "lib/Formats/ProtoParsing.h"
#include "lib/Formats/Unicode.h"
#include "lib/Formats/proto/bundle.pb.h"

#include <filesystem>
#include <fnmatch.h>
#include <google/protobuf/text_format.h>
#include <span>

namespace kiln::formats {
namespace fs = std::filesystem;
namespace {

constexpr const char *kStateFile = "checkpoint";
const std::string kShardPattern = R"(-?????-of-?????)";

/// `path` without an ending such as "-00001-of-00002" or "-?????-of-00002".
std::string withoutShard(const std::string &path) {
  size_t start = path.size() - std::min(path.size(), kShardPattern.size());
  return fnmatch(kShardPattern.c_str(), path.c_str() + start, 0)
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

bool isPrefix(const std::string &path) {
  return isPresent(path + ".index") ||
         (!path.ends_with(".index") && isTable(path)) ||
         (!isPresent(withoutShard(path)) &&
          !withoutShard(path).ends_with(".data") &&
          !shardsOf(withoutShard(path)).empty());
}

/// Checkpoints in `folder` are given by name alone. A state file often holds
/// paths from another place or machine, so a copy in `folder` takes precedence.
std::string localize(const std::string &listed, const fs::path &folder) {
  std::string name = listed.substr(listed.find_last_of("/\\") + 1);
  return !isPrefix(folder / name) && isPrefix(folder / listed) ? listed : name;
}

std::optional<proto::CheckpointState> readState(const fs::path &folder) {
  std::string path = folder / kStateFile, storage;
  if (!isFile(path))
    return std::nullopt;
  Bytes bytes = readFile(path);
  if (isLfsPointer(bytes.view))
    throw refusal(path, ModelKind::LfsPointer);
  std::string text(decodeText(bytes.view, storage).value_or("?"));
  // People edit the file, and leave the backslashes of Windows unescaped. Only
  // an octal escape, for a byte that is not ASCII, is meant as one.
  for (size_t i = 0; i < text.size(); ++i)
    if (text[i] == '\\' &&
        fnmatch("[23][0-7][0-7]", text.substr(i + 1, 3).c_str(), 0))
      text[i] = '/';
  proto::CheckpointState state;
  if (parseTextProto(text, state) || state.model_checkpoint_path().empty())
    return std::nullopt;
  return state;
}

std::string findInFolder(const fs::path &folder) {
  std::optional<std::string> latest = latestCheckpoint(folder);
  if (latest && !checkpointFiles(*latest).empty())
    return *latest;
  if (fs::path saved = folder / "variables" / "variables"; isPrefix(saved))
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
    return isPrefix(path);
  // A shard holds only raw values, so its name is all that identifies it.
  return isTable(path) || withoutShard(path).ends_with(".data") ||
         (fs::path(path).filename() == kStateFile && readState(folderOf(path)));
}

std::optional<std::string> latestCheckpoint(const std::string &folder) {
  std::optional<proto::CheckpointState> state = readState(folder);
  if (!state)
    return std::nullopt;
  return withoutShard(fs::path(folder) /
                      localize(state->model_checkpoint_path(), folder));
}

void recordCheckpoint(const std::string &prefix, int maxToKeep) {
  fs::path folder = folderOf(prefix);
  std::string latest = fs::path(prefix).filename();
  FolderLock lock(folder);
  std::vector<std::string> names;
  if (std::optional<proto::CheckpointState> previous = readState(folder))
    for (const std::string &listed : previous->all_model_checkpoint_paths())
      if (std::string name = localize(listed, folder);
          name != latest && isPrefix(folder / name) &&
          !std::ranges::count(names, name))
        names.push_back(name);
  names.push_back(latest);
  size_t dropped =
      maxToKeep > 0 ? names.size() - std::min<size_t>(names.size(), maxToKeep)
                    : 0;

  proto::CheckpointState state;
  state.set_model_checkpoint_path(latest);
  state.mutable_all_model_checkpoint_paths()->Add(names.begin() + dropped,
                                                  names.end());
  std::string text;
  google::protobuf::TextFormat::PrintToString(state, &text);
  writeFile(folder / kStateFile, text);

  for (const std::string &name : std::span(names).first(dropped)) {
    if (name.find('/') != name.npos)
      continue;
    std::error_code ignored;
    for (const std::string &file : checkpointFiles(folder / name))
      fs::remove(file, ignored);
    fs::remove(metaGraphPath(folder / name), ignored);
  }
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
