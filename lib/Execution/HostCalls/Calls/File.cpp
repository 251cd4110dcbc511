#include "lib/Execution/HostCalls/HostCalls.h"
#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/Checkpoint.h"
#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/CheckpointWriter.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/InputFile.h"

#include <cstdio>
#include <unistd.h>

namespace kiln::host {
namespace {

void requireReadableCheckpoint(const Call &call, const std::string &prefix) {
  if (isFedPrefix(call, prefix))
    return;
  if (!call.environment.files.mayRead(formats::folderOf(prefix)))
    throw denied("read", prefix);
  for (const std::string &file : formats::checkpointFiles(prefix))
    requireReadable(call, file);
}

// The files are replaced rather than followed, so only their folder matters.
void requireWritableCheckpoint(const Call &call, const std::string &prefix) {
  if (!isFedPrefix(call, prefix) &&
      (prefix.find('\0') != prefix.npos ||
       !call.environment.files.mayWrite(formats::folderOf(prefix))))
    throw denied("write", prefix);
}

using Results = std::vector<Tensor>;

Results stringResult(std::string text) {
  Tensor result(DType::String, {});
  result.mutableValues<std::string>().front() = std::move(text);
  return {result};
}

/// The names or the slices of a save or a restore of `count` tensors.
std::span<const std::string> perTensor(const Call &call, size_t index,
                                       size_t count) {
  const Tensor &input = call.input(index);
  if (input.rank() > 1 || input.size() != count)
    throw Error(Code::InvalidArgument,
                std::string(index == 1 ? "tensor_names" : "shape_and_slices") +
                    " has shape " + toString(input.shape()) +
                    ", but there are " + std::to_string(count) + " tensors");
  return input.values<std::string>();
}

Results readFile(const Call &call) {
  const auto &path = call.scalar<std::string>(0);
  requireReadable(call, path);
  return stringResult(std::string(formats::readFile(path).view));
}

Results writeFile(const Call &call) {
  const auto &path = call.scalar<std::string>(0);
  requireWritable(call, path);
  formats::createFolder(formats::folderOf(path));
  formats::writeFile(path, call.scalar<std::string>(1));
  return {};
}

Results save(const Call &call) {
  const auto &prefix = call.scalar<std::string>(0);
  requireWritableCheckpoint(call, prefix);
  std::span<const Tensor> tensors = call.inputs.subspan(3);
  auto keys = perTensor(call, 1, tensors.size());
  auto slices = perTensor(call, 2, tensors.size());
  std::vector<formats::CheckpointEntry> entries(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i)
    entries[i] = {keys[i], tensors[i], slices[i]};
  formats::writeCheckpoint(prefix, entries);
  return {};
}

/// A rank of -1 is that of a tensor that nothing uses, and -2 admits any.
Results restore(const Call &call) {
  const auto &prefix = call.scalar<std::string>(0);
  requireReadableCheckpoint(call, prefix);
  const auto &ranks = call.attributes.get<std::vector<int64_t>>("ranks");
  auto keys = perTensor(call, 1, ranks.size());
  auto slices = perTensor(call, 2, ranks.size());
  formats::Checkpoint checkpoint(prefix);
  Results results;
  for (size_t i = 0; i < ranks.size(); ++i) {
    DType dtype = call.resultTypes[i];
    TensorSpec stored = checkpoint.describe(keys[i]);
    if (stored.dtype != dtype ||
        (ranks[i] >= 0 && stored.shape->size() != ranks[i]))
      throw Error(
          Code::InvalidArgument,
          prefix + ": the checkpoint does not match the graph: '" + keys[i] +
              "' is not " + std::string(nameOf(dtype)) +
              (ranks[i] < 0 ? "" : " of rank " + std::to_string(ranks[i])) +
              "; give the checkpoint that was saved from this graph");
    results.push_back(ranks[i] == -1 ? Tensor(dtype, {})
                                     : checkpoint.read(keys[i], slices[i]));
  }
  return results;
}

Results merge(const Call &call) {
  const auto &prefix = call.scalar<std::string>(1);
  requireWritableCheckpoint(call, prefix);
  std::vector<std::string> sources;
  for (const std::string &source : call.input(0).values<std::string>()) {
    requireWritableCheckpoint(call, source);
    requireReadableCheckpoint(call, source);
    if (!call.attributes.flag("allow_missing_files") ||
        formats::isPresent(source + ".index"))
      sources.push_back(source);
  }
  if (sources.empty())
    throw Error(Code::InvalidArgument, "there is no checkpoint to merge");
  formats::mergeCheckpoints(sources, prefix);
  // This fails, as it should, for a folder that holds anything else.
  if (call.attributes.flag("delete_old_dirs"))
    for (const std::string &source : sources)
      rmdir(formats::folderOf(source).c_str());
  return {};
}

std::string fiveDigits(int32_t number) {
  char digits[16];
  std::snprintf(digits, sizeof(digits), "%05d", number);
  return digits;
}

/// As in TensorFlow, a zero byte ends the name.
std::string basenameOf(const Call &call) {
  const auto &name = call.scalar<std::string>(0);
  return name.substr(0, name.find('\0'));
}

} // namespace

void addFileCalls(Registry &registry) {
  registry["ReadFile"] = readFile;
  registry["WriteFile"] = writeFile;
  registry["SaveV2"] = save;
  registry["RestoreV2"] = restore;
  registry["MergeV2Checkpoints"] = merge;
  registry["ShardedFilename"] = [](const Call &call) {
    return stringResult(basenameOf(call) + "-" +
                        fiveDigits(call.scalar<int32_t>(1)) + "-of-" +
                        fiveDigits(call.scalar<int32_t>(2)));
  };
  registry["ShardedFilespec"] = [](const Call &call) {
    return stringResult(basenameOf(call) + R"(-?????-of-)" +
                        fiveDigits(call.scalar<int32_t>(1)));
  };
}

} // namespace kiln::host
