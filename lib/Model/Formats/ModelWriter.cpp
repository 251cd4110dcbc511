#include "lib/Model/Formats/ModelWriter.h"

#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/FolderUpdate.h"
#include "lib/Model/Formats/ProtoParsing.h"

#include <filesystem>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

namespace kiln::formats {
namespace fs = std::filesystem;
namespace pb = google::protobuf;
namespace {

Error tooLarge() {
  return {Code::ResourceExhausted,
          "the graph would exceed 2 GB, which cannot be read back; keep its "
          "weights in a checkpoint or a SavedModel"};
}

constexpr const char *kGraphFile = "saved_model.pb";
constexpr const char *kVariables = "variables/variables";

/// The files of the SavedModel in `folder` that belong to its graph and
/// weights, and would be wrong for any others.
std::vector<std::string> ownFiles(const fs::path &folder) {
  std::vector<std::string> names{kGraphFile, "fingerprint.pb"};
  for (fs::path file : checkpointFiles(folder / kVariables))
    names.push_back(fs::path(kVariables).replace_filename(file.filename()));
  return names;
}

bool isWithin(const fs::path &path, const fs::path &folder) {
  return (path / "").native().starts_with((folder / "").native());
}

/// Copies all but the model itself and what is hidden, such as ".git". A link
/// stays one unless it leads to a file of the folder, so that no model can
/// bring a file from elsewhere into its copy.
void copyOtherFiles(const fs::path &original, const fs::path &destination,
                    const FolderUpdate &update) {
  std::error_code error;
  fs::path from = fs::canonical(original, error),
           to = fs::canonical(destination, error);
  if (from == to)
    return;
  std::vector<std::string> own = ownFiles(original);
  own.emplace_back("saved_model.pbtxt");
  own.emplace_back("variables");
  for (const std::string &name : listFilesBelow(original)) {
    if (name.starts_with('.') || std::ranges::count(own, name) ||
        (isWithin(to, from) && isWithin(from / name, to)))
      continue;
    fs::path real = fs::weakly_canonical(from / name, error);
    if (isWithin(real, from) && fs::is_regular_file(real, error))
      update.copy(real, name);
    else if (fs::is_symlink(from / name, error))
      if (fs::create_symlink(real, update.place(name), error); error)
        throw systemError(original / name, "copy", error.value());
  }
}

} // namespace

Encoding encodingFor(const std::string &path) {
  return path.ends_with(".pbtxt") || path.ends_with(".txt") ? Encoding::Text
                                                            : Encoding::Binary;
}

std::optional<std::string> findUnknownField(const pb::Message &message) {
  const pb::Reflection &reflection = *message.GetReflection();
  if (const auto &unknown = reflection.GetUnknownFields(message);
      !unknown.empty())
    return "field " + std::to_string(unknown.field(0).number()) + " of " +
           message.GetDescriptor()->name();
  std::vector<const pb::FieldDescriptor *> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor *field : fields) {
    if (!field->message_type())
      continue;
    bool isList = field->is_repeated();
    for (int i = 0; i < (isList ? reflection.FieldSize(message, field) : 1);
         ++i)
      if (auto found = findUnknownField(
              isList ? reflection.GetRepeatedMessage(message, field, i)
                     : reflection.GetMessage(message, field)))
        return found;
  }
  return std::nullopt;
}

std::string encodeProto(const pb::Message &message, Encoding encoding) {
  if (message.ByteSizeLong() > kMaxProtoSize)
    throw tooLarge();
  std::string bytes;
  if (encoding == Encoding::Binary) {
    pb::io::StringOutputStream stream(&bytes);
    pb::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    message.SerializeWithCachedSizes(&coded);
  } else if (std::optional<std::string> field = findUnknownField(message)) {
    throw Error(Code::Unimplemented,
                *field + " is unknown, so text would lose it; write binary");
  } else if (!pb::TextFormat::PrintToString(message, &bytes) ||
             bytes.size() > kMaxProtoSize) {
    throw tooLarge();
  }
  return bytes;
}

void writeProto(const std::string &path, const pb::Message &message,
                Encoding encoding) {
  std::string bytes;
  try {
    bytes = encodeProto(message, encoding);
  } catch (const Error &error) {
    throw locate(path, error);
  }
  writeFile(path, bytes);
}

void writeSavedModel(const std::string &folder, const proto::SavedModel &model,
                     std::span<const CheckpointEntry> variables,
                     const std::string &original) {
  FolderUpdate update(folder, kGraphFile);
  writeProto(update.place(kGraphFile), model, Encoding::Binary);
  writeCheckpoint(update.place(kVariables), variables);
  if (!original.empty())
    copyOtherFiles(original, folder, update);
  update.commit(ownFiles(folder));
}

void writeSavedModel(const std::string &folder, proto::MetaGraphDef graph,
                     std::span<const CheckpointEntry> variables) {
  proto::SavedModel model;
  model.set_saved_model_schema_version(1);
  *model.add_meta_graphs() = std::move(graph);
  writeSavedModel(folder, model, variables);
}

} // namespace kiln::formats
