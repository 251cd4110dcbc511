#include "lib/Model/Formats/ModelKind.h"

#include "lib/Model/Formats/BundleIndex.h"
#include "lib/Model/Formats/Varint.h"

#include <algorithm>
#include <cctype>

namespace kiln::formats {
namespace {

using namespace std::string_view_literals;

enum WireType { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

/// The payload of the first such field in `message`, as far as it is present.
std::optional<std::string_view> findField(std::string_view message,
                                          uint64_t number, WireType wanted) {
  while (std::optional<uint64_t> tag = takeVarint(message)) {
    int type = *tag & 7;
    uint64_t size = 0;
    if (type == Fixed64 || type == Fixed32) {
      size = type == Fixed64 ? 8 : 4;
    } else {
      std::optional<uint64_t> value = takeVarint(message);
      if (!value || (type != Varint && type != Delimited))
        break;
      size = type == Delimited ? *value : 0;
    }
    if (*tag >> 3 == 0)
      break;
    std::string_view payload = message.substr(0, size);
    if (*tag >> 3 == number && type == wanted)
      return payload;
    message.remove_prefix(payload.size());
  }
  return std::nullopt;
}

bool isNameChar(unsigned char c) {
  return std::isalnum(c) || c == '_' || c == '.';
}

/// Whether following the field numbers in `route` leads to a GraphDef, which is
/// told by the op name of its first node.
bool hasGraphAt(std::string_view message, std::initializer_list<int> route) {
  auto enter = [&](int number) {
    message = findField(message, number, Delimited).value_or("");
  };
  constexpr int kNode = 1, kOp = 2;
  std::ranges::for_each(route, enter);
  enter(kNode);
  enter(kOp);
  return !message.empty() && isNameChar(message.front());
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

bool hasAt(std::string_view bytes, size_t offset, std::string_view magic) {
  return bytes.size() >= offset && bytes.substr(offset).starts_with(magic);
}

bool isOneOf(std::string_view word,
             std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

ModelKind classifyZip(std::string_view bytes) {
  // The names of the members are listed at the end.
  constexpr size_t kTailSize = 4096;
  bytes.remove_prefix(bytes.size() - std::min(bytes.size(), kTailSize));
  if (contains(bytes, "config.json") && contains(bytes, "model.weights."))
    return ModelKind::Keras;
  return contains(bytes, ".npyPK") ? ModelKind::NumPy : ModelKind::Archive;
}

std::string_view skipSpace(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

std::string_view leadingName(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, isNameChar)};
}

/// Whether `text` starts with one character and then "name =", as MLIR's
/// aliases do.
bool startsAsAlias(std::string_view text) {
  std::string_view name = leadingName(text.substr(1));
  return !name.empty() &&
         skipSpace(text.substr(1 + name.size())).starts_with('=');
}

bool startsAsMlir(std::string_view text) {
  if (text.starts_with("//") || text.starts_with("{-#") ||
      text.starts_with('%') || (text.starts_with('!') && startsAsAlias(text)))
    return true;
  if (text.starts_with('"'))
    text.remove_prefix(1);
  std::string_view name = leadingName(text);
  return name == "module" ||
         (contains(name, ".") && !name.ends_with('.') &&
          std::islower(static_cast<unsigned char>(name.front())));
}

} // namespace

ModelKind classifyBinary(std::string_view bytes) {
  if (bytes.starts_with("\x89HDF\r\n\x1a\n"))
    return ModelKind::Hdf5;
  if (bytes.starts_with("PK\x03\x04"))
    return classifyZip(bytes);
  if (bytes.starts_with("\x93NUMPY"))
    return ModelKind::NumPy;
  if (bytes.starts_with("ML\xefR"))
    return ModelKind::MlirBytecode;
  if (bytes.starts_with("\x1f\x8b") || bytes.starts_with("\xfd\x37zXZ") ||
      bytes.starts_with("\x28\xb5\x2f\xfd") || bytes.starts_with("BZh"))
    return ModelKind::Archive;
  if (hasGraphAt(bytes, {}))
    return ModelKind::GraphDef;

  // A graph's own names and weights could spell these, so they come after it.
  if (hasAt(bytes, 4, "TFL3"))
    return ModelKind::TfLite;
  if (hasAt(bytes, 257, "ustar\0"sv) || hasAt(bytes, 257, "ustar  \0"sv))
    return ModelKind::Archive;
  if (bytes.ends_with(kTableMagic))
    return ModelKind::Checkpoint;

  // ONNX models and SavedModels both start with a version number. The
  // fingerprint.pb beside a SavedModel starts with several numbers.
  bool versioned = findField(bytes, 1, Varint) && !findField(bytes, 2, Varint);
  if (versioned && findField(bytes, 7, Delimited))
    return ModelKind::Onnx;
  if ((versioned && findField(bytes, 2, Delimited)) ||
      hasGraphAt(bytes, {2, 2}))
    return ModelKind::SavedModel;
  return hasGraphAt(bytes, {2}) ? ModelKind::MetaGraph : ModelKind::Unknown;
}

ModelKind classifyText(std::string_view text) {
  text = skipSpace(text);
  if (isLfsPointer(text))
    return ModelKind::LfsPointer;

  // '#' starts a comment in a protobuf and an alias in MLIR.
  bool sawAlias = false;
  while (text.starts_with('#')) {
    sawAlias |= startsAsAlias(text);
    text = skipSpace(
        text.substr(std::min(text.find_first_of("\r\n"), text.size())));
  }
  std::string_view name = leadingName(text);
  if (isOneOf(name, {"node", "library", "versions", "version", "debug_info"}))
    return ModelKind::GraphDef;
  if (isOneOf(name, {"saved_model_schema_version", "meta_graphs"}))
    return ModelKind::SavedModel;
  if (isOneOf(name, {"meta_info_def", "graph_def", "saver_def"}))
    return ModelKind::MetaGraph;
  if (isOneOf(name, {"model_checkpoint_path", "all_model_checkpoint_paths"}))
    return ModelKind::Checkpoint;
  if (name == "ir_version")
    return ModelKind::Onnx;
  if (sawAlias || startsAsMlir(text))
    return ModelKind::Mlir;
  if (text.starts_with('{'))
    return ModelKind::Json;
  return text.starts_with('<') ? ModelKind::WebPage : ModelKind::Unknown;
}

bool isLfsPointer(std::string_view bytes) {
  return bytes.starts_with("version https://git-lfs");
}

Error refusal(const std::string &path, ModelKind kind) {
  auto error = [&](const char *text) {
    return Error(Code::InvalidArgument, path + ": " + text);
  };
  switch (kind) {
  case ModelKind::Checkpoint:
    return error("this is a checkpoint, which holds weights but no graph, and "
                 "no .meta file is beside it; give the graph or SavedModel as "
                 "the model, and this as its --checkpoint");
  case ModelKind::Keras:
  case ModelKind::Hdf5:
    return error("this is a Keras or HDF5 file, which holds no TensorFlow "
                 "graph; give its path as a model, or make a graph of it with "
                 "'tf-model convert'");
  case ModelKind::TfLite:
    return error("this is a TensorFlow Lite (TFLite) model; give the "
                 "SavedModel or frozen graph that it was converted from");
  case ModelKind::Onnx:
    return error("this is an ONNX model; give the TensorFlow model that it "
                 "came from, or convert it to a SavedModel");
  case ModelKind::MlirBytecode:
    return error("this is MLIR bytecode; write the module as text instead");
  case ModelKind::Json:
    return error("this is JSON, such as a TensorFlow.js model's "
                 "description; give the SavedModel or frozen graph instead");
  case ModelKind::WebPage:
    return error("this is an HTML or XML page, not a model; if it came from a "
                 "download, use the link to the raw file");
  case ModelKind::LfsPointer:
    return error("this is a Git LFS pointer, not the file itself; run "
                 "'git lfs pull' in its repository");
  case ModelKind::NumPy:
    return error("this is a NumPy file, which holds arrays and no graph; give "
                 "it as an input, and a GraphDef or SavedModel as the model");
  case ModelKind::Archive:
    return error("this is an archive or a compressed file; unpack it and give "
                 "the model inside");
  default:
    return error("not recognised as a model: it is damaged, or is neither a "
                 "GraphDef, a MetaGraph, a SavedModel, a Keras model nor MLIR; "
                 "check the path, or fetch the file again");
  }
}

} // namespace kiln::formats
