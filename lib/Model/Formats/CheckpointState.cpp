#include "lib/Model/Formats/CheckpointState.h"

#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/InputFile.h"
#include "lib/Model/Formats/ModelKind.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/Unicode.h"
#include "lib/Model/Formats/proto/objects.pb.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fnmatch.h>
#include <google/protobuf/text_format.h>
#include <utility>

namespace kiln::formats {
namespace fs = std::filesystem;
namespace {

/// A state file often holds absolute paths from another place or machine, so a
/// checkpoint of that name in `folder` takes precedence over those.
std::string localize(const std::string &listed, const fs::path &folder) {
  std::string given = folder / listed;
  if (fs::path(listed).is_relative() && isCheckpointPrefix(given))
    return given;
  for (const char *separators : {"/", "/\\"})
    if (std::string copy =
            folder / listed.substr(listed.find_last_of(separators) + 1);
        isCheckpointPrefix(copy))
      return copy;
  return given;
}

std::optional<CheckpointState> parseState(std::string_view text,
                                          const fs::path &folder) {
  proto::CheckpointState stored;
  if (parseTextProto(text, stored) || stored.model_checkpoint_path().empty())
    return std::nullopt;
  CheckpointState state{.latest =
                            localize(stored.model_checkpoint_path(), folder),
                        .preservedUntil = stored.last_preserved_timestamp()};
  const auto &times = stored.all_model_checkpoint_timestamps();
  // These decide what is deleted, so each is taken at its word.
  for (const std::string &listed : stored.all_model_checkpoint_paths())
    state.all.push_back({folder / listed, std::ssize(state.all) < times.size()
                                              ? times[state.all.size()]
                                              : state.preservedUntil});
  return state;
}

/// People edit the file, and leave the backslashes of Windows unescaped. Then
/// only an octal escape, for a byte that is not ASCII, is meant as one.
std::string withForwardSlashes(std::string text) {
  for (size_t i = 0; i < text.size(); ++i)
    if (text[i] == '\\' &&
        fnmatch("[23][0-7][0-7]", text.substr(i + 1, 3).c_str(), 0))
      text[i] = '/';
  return text;
}

bool liesIn(const std::string &prefix, const std::string &folder) {
  std::error_code ignored;
  return fs::equivalent(folderOf(prefix), folder.empty() ? "." : folder,
                        ignored);
}

/// "model" for "run/model-7" and for "run/model".
std::string seriesOf(const std::string &prefix) {
  std::string name = fs::path(prefix).filename();
  size_t end = name.find_last_not_of("0123456789");
  bool hasStep = end != name.npos && end + 1 < name.size() && name[end] == '-';
  return hasStep ? name.substr(0, end) : name;
}

} // namespace

std::optional<CheckpointState> readState(const std::string &folder) {
  std::string path = fs::path(folder) / kStateFile, storage;
  if (std::error_code ignored; !fs::is_regular_file(path, ignored))
    return std::nullopt;
  Bytes bytes = readFile(path);
  if (isLfsPointer(bytes.view))
    throw refusal(path, ModelKind::LfsPointer);
  std::string text(decodeText(bytes.view, storage).value_or("?"));
  std::optional<CheckpointState> state = parseState(text, folder);
  if (state && isCheckpointPrefix(state->latest))
    return state;
  std::optional<CheckpointState> edited =
      parseState(withForwardSlashes(std::move(text)), folder);
  return !state || (edited && isCheckpointPrefix(edited->latest)) ? edited
                                                                  : state;
}

void writeState(const std::string &folder, const CheckpointState &state) {
  // By its name alone, a checkpoint is still found when its folder has moved.
  auto spell = [&](const std::string &prefix) -> std::string {
    return liesIn(prefix, folder) ? fs::path(prefix).filename()
                                  : fs::absolute(prefix);
  };
  proto::CheckpointState stored;
  stored.set_model_checkpoint_path(spell(state.latest));
  bool hasTimes = std::ranges::any_of(state.all, &CheckpointState::Entry::time);
  for (const auto &[prefix, time] : state.all) {
    stored.add_all_model_checkpoint_paths(spell(prefix));
    if (hasTimes)
      stored.add_all_model_checkpoint_timestamps(time);
  }
  stored.set_last_preserved_timestamp(state.preservedUntil);
  std::string text;
  google::protobuf::TextFormat::PrintToString(stored, &text);
  writeFile(fs::path(folder) / kStateFile, text);
}

void recordCheckpoint(const std::string &prefix, int maxToKeep) {
  using Entry = CheckpointState::Entry;
  std::string folder = folderOf(prefix);
  FolderLock lock(folder);
  double now = std::chrono::duration<double>(
                   std::chrono::system_clock::now().time_since_epoch())
                   .count();
  CheckpointState state = readState(folder).value_or(CheckpointState());
  auto isMarked = [&](const Entry &entry) {
    return entry.time > state.preservedUntil;
  };
  std::erase_if(state.all, [&](const Entry &entry) {
    return !liesIn(entry.prefix, folder) ||
           fs::path(entry.prefix).filename() == fs::path(prefix).filename() ||
           !(isMarked(entry) || isCheckpointPrefix(entry.prefix));
  });
  state.latest = prefix;
  // The mark must hold even if the clock has been set back.
  state.all.push_back({prefix, maxToKeep
                                   ? std::max(now, state.preservedUntil + 1)
                                   : state.preservedUntil});
  // What is about to go stays listed until it has, in case of a kill.
  writeState(folder, state);

  auto isInSeries = [&](const Entry &entry) {
    return isMarked(entry) && seriesOf(entry.prefix) == seriesOf(prefix);
  };
  auto excess = std::ranges::count_if(state.all, isInSeries) - maxToKeep;
  if (!maxToKeep || excess <= 0)
    return;
  for (Entry &entry : std::exchange(state.all, {}))
    if (isInSeries(entry) && excess-- > 0)
      removeCheckpoint(entry.prefix);
    else
      state.all.push_back(std::move(entry));
  writeState(folder, state);
}

} // namespace kiln::formats
