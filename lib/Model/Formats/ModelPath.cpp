#include "lib/Model/Formats/ModelPath.h"

#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/ModelKind.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <vector>

namespace kiln::formats {
namespace fs = std::filesystem;
namespace {

std::optional<std::string> savedModelIn(const fs::path &folder) {
  for (const char *name : {"saved_model.pb", "saved_model.pbtxt"})
    if (isPresent(folder / name))
      return folder / name;
  return std::nullopt;
}

/// Orders strings of digits by value, however long they are.
std::pair<size_t, std::string_view> versionOrder(std::string_view digits) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return {digits.size(), digits};
}

/// "model.ckpt" for "model.ckpt-1200".
std::string withoutStep(const std::string &name) {
  size_t dash = name.find_last_not_of("0123456789");
  return dash != name.npos && name[dash] == '-' ? name.substr(0, dash) : name;
}

/// Savers often write the graph with only the first of their checkpoints.
ModelPath resolveCheckpoint(const std::string &path) {
  std::string prefix = findCheckpointPrefix(path);
  if (std::string meta = metaGraphPath(prefix); isPresent(meta))
    return {meta, prefix};
  std::string folder = folderOf(prefix);
  std::vector<std::string> names = listFolder(folder);
  std::erase_if(names, [&](const std::string &name) {
    return !name.ends_with(".meta") ||
           withoutStep(fs::path(name).stem()) !=
               withoutStep(fs::path(prefix).filename());
  });
  if (names.empty())
    return {"", prefix};
  return {fs::path(folder) / std::ranges::max(names, {}, versionOrder), prefix};
}

ModelPath resolveFolder(const fs::path &folder) {
  if (std::optional<std::string> file = savedModelIn(folder))
    return {*file};

  std::vector<std::string> names = listFolder(folder), versions;
  for (const std::string &name : names)
    if (name.find_first_not_of("0123456789") == name.npos &&
        isPresent(folder / name / ""))
      versions.push_back(name);
  auto holdsModel = [&](const std::string &name) {
    return savedModelIn(folder / name).has_value();
  };
  if (std::ranges::any_of(versions, holdsModel)) {
    fs::path newest = folder / std::ranges::max(versions, {}, versionOrder);
    if (std::optional<std::string> file = savedModelIn(newest))
      return {*file};
    throw Error(Code::NotFound, newest.string() +
                                    ": the highest version has no "
                                    "saved_model.pb; finish exporting it, or "
                                    "give an earlier version's folder");
  }

  for (const std::string &name : names) {
    if (name == "model.weights.h5")
      throw Error(Code::NotFound, folder.string() +
                                      ": this folder has a Keras model's "
                                      "weights, but not its config.json");
    if (name == "checkpoint" || name.ends_with(".index"))
      return resolveCheckpoint(folder);
  }
  std::string problem = folder.string() + ": this folder has no saved_model.pb";
  for (const std::string &name : names)
    if (name.ends_with(".pb") || name.ends_with(".pbtxt") ||
        name.ends_with(".meta") || name.ends_with(".mlir") ||
        name.ends_with(".keras") || name.ends_with(".h5") || holdsModel(name))
      throw Error(Code::NotFound, problem + "; did you mean '" +
                                      (folder / name).string() + "'?");
  throw Error(Code::NotFound,
              problem + "; give a SavedModel folder or a graph file");
}

} // namespace

ModelPath resolveModelPath(const std::string &path) {
  std::error_code error;
  fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status))
    return resolveFolder(path);
  if (namesCheckpoint(path))
    return resolveCheckpoint(path);
  if (error && isPresent(path + ".meta"))
    return {path + ".meta"};
  if (error)
    throw systemError(path, "read", error.value());
  return {path};
}

std::string checkpointBeside(const std::string &metaGraph) {
  std::string prefix = fs::path(metaGraph).replace_extension();
  if (!checkpointFiles(prefix).empty())
    return prefix;
  // A graph that has no step in its name is that of every step.
  if (std::optional<std::string> latest = latestCheckpoint(folderOf(metaGraph));
      latest &&
      withoutStep(fs::path(*latest).filename()) == fs::path(prefix).filename())
    return *latest;
  return "";
}

} // namespace kiln::formats
