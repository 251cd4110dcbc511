#include "kiln/Checkpoint.h"

#include "kiln/Function.h"
#include "lib/Model/Formats/Checkpoint.h"
#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/CheckpointWriter.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/ObjectIndex.h"

#include <filesystem>
#include <ranges>

namespace kiln {
namespace {

void checkPath(const std::string &path) {
  if (path.empty())
    throw Error(Code::InvalidArgument, "the checkpoint's path is empty");
}

void checkPrefix(const std::string &prefix) {
  checkPath(prefix);
  if (prefix.ends_with('/'))
    throw Error(Code::InvalidArgument,
                prefix + ": a checkpoint needs a name, as in '" + prefix +
                    "model'");
}

void checkMaxToKeep(int maxToKeep) {
  if (maxToKeep < 0)
    throw Error(Code::InvalidArgument, "maxToKeep is negative");
}

void refuseInTrace() {
  if (isTracing())
    throw Error(Code::FailedPrecondition,
                "a checkpoint cannot be saved or restored while a function is "
                "traced; do that between its calls");
}

void requireEager(const std::string &key, const Variable &variable) {
  if (!variable.handle().hasValue())
    throw Error(Code::InvalidArgument,
                "'" + key + "' is a variable of a graph; use a Saver");
}

formats::ObjectIndex indexOf(const CheckpointReader &reader) {
  std::optional<Tensor> encoded;
  if (reader.contains(kObjectGraphKey))
    encoded = reader.read(kObjectGraphKey);
  return {encoded, reader.keys()};
}

/// TensorFlow cannot follow a graph to a key that is not spelt as its own are.
std::optional<Tensor> objectGraphOf(const NamedVariables &variables) {
  auto names = std::views::keys(variables);
  std::vector<std::string> keys(names.begin(), names.end());
  formats::ObjectIndex index(std::nullopt, keys);
  if (std::ranges::any_of(keys, [&](const std::string &key) {
        return index.keyAt(key) != key;
      }))
    return std::nullopt;
  return encodeObjectGraph(index.objects());
}

} // namespace

Checkpoint::Checkpoint(NamedVariables named, CheckpointOptions options)
    : variables(std::move(named)), options(options) {
  checkMaxToKeep(options.maxToKeep);
  if (variables.empty())
    throw Error(Code::InvalidArgument, "a checkpoint needs a variable");
  for (const auto &[key, variable] : variables)
    requireEager(key, variable);
}

std::string Checkpoint::save(const std::string &prefix,
                             std::optional<int64_t> step) const {
  refuseInTrace();
  checkPrefix(prefix);
  std::string path = step ? prefix + "-" + std::to_string(*step) : prefix;
  std::map<std::string, Tensor> tensors;
  for (const auto &[key, variable] : variables)
    tensors.emplace(key, variable.tensor());
  if (std::optional<Tensor> objects = objectGraphOf(variables))
    tensors.emplace(kObjectGraphKey, *objects);
  writeCheckpoint(path, tensors);
  recordCheckpoint(path, options.maxToKeep);
  return path;
}

void Checkpoint::restore(const std::string &path) const {
  refuseInTrace();
  CheckpointReader reader(path);
  std::optional<formats::ObjectIndex> index;
  std::vector<std::pair<std::string, Variable>> byKey;
  for (const auto &[key, variable] : variables) {
    if (reader.contains(key)) {
      byKey.emplace_back(key, variable);
      continue;
    }
    if (!index)
      index = indexOf(reader);
    byKey.emplace_back(index->keyAt(key).value_or(key), variable);
  }
  reader.restore(byKey);
}

CheckpointReader::CheckpointReader(const std::string &path) {
  checkPath(path);
  prefix = formats::findCheckpointPrefix(path);
  file = std::make_shared<formats::Checkpoint>(prefix);
}

ObjectGraph CheckpointReader::objects() const {
  return indexOf(*this).objects();
}

void CheckpointReader::restore(
    const std::vector<std::pair<std::string, Variable>> &variables) const {
  refuseInTrace();
  std::vector<std::pair<Variable, Output>> assignments;
  for (const auto &[key, variable] : variables) {
    requireEager(key, variable);
    Tensor value = read(key);
    if (value.dtype() != variable.dtype() ||
        !variable.shape().isCompatibleWith(value.shape()))
      throw Error(Code::InvalidArgument,
                  prefix + ": '" + key + "' is " +
                      std::string(nameOf(value.dtype())) + " " +
                      toString(value.shape()) + ", but its variable is " +
                      std::string(nameOf(variable.dtype())) + " " +
                      toString(variable.shape()));
    assignments.emplace_back(variable, Ops(variable.handle()).Const(value));
  }
  for (const auto &[variable, value] : assignments)
    variable.assign(value);
}

std::vector<std::string> CheckpointReader::keys() const { return file->keys(); }

bool CheckpointReader::contains(const std::string &key) const {
  return file->contains(key);
}

TensorSpec CheckpointReader::describe(const std::string &key) const {
  return file->describe(key);
}

Tensor CheckpointReader::read(const std::string &key) const {
  return file->read(key);
}

void writeCheckpoint(const std::string &prefix,
                     const std::map<std::string, Tensor> &tensors) {
  checkPrefix(prefix);
  std::vector<formats::CheckpointEntry> entries;
  entries.reserve(tensors.size());
  for (const auto &[key, tensor] : tensors)
    entries.push_back({key, tensor});
  formats::writeCheckpoint(prefix, entries);
}

void recordCheckpoint(const std::string &prefix, int maxToKeep) {
  checkPath(prefix);
  checkMaxToKeep(maxToKeep);
  if (formats::checkpointFiles(prefix).empty())
    throw Error(Code::NotFound, prefix + ": there is no such checkpoint");
  formats::recordCheckpoint(prefix, maxToKeep);
}

std::optional<CheckpointState> readCheckpointState(const std::string &folder) {
  std::optional<CheckpointState> state = formats::readState(folder);
  std::string path = std::filesystem::path(folder) / formats::kStateFile;
  if (!state && formats::isPresent(path))
    throw Error(Code::DataLoss,
                path + ": it names no latest checkpoint; mend or delete it");
  return state;
}

void writeCheckpointState(const std::string &folder,
                          const CheckpointState &state) {
  checkPrefix(state.latest);
  formats::writeState(folder, state);
}

void deleteCheckpoint(const std::string &prefix) {
  checkPrefix(prefix);
  formats::removeCheckpoint(prefix);
}

std::optional<std::string> latestCheckpoint(const std::string &folder) {
  std::optional<std::string> latest = formats::latestCheckpoint(folder);
  return latest && !formats::checkpointFiles(*latest).empty() ? latest
                                                              : std::nullopt;
}

} // namespace kiln
