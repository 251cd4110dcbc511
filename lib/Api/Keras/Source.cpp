#include "lib/Api/Keras/Source.h"

#include "lib/Api/Keras/Import.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/ModelKind.h"
#include "lib/Model/Formats/Unicode.h"
#include "lib/Model/Formats/Zip.h"
#include "lib/Model/Graph/Names.h"

#include "llvm/Support/Path.h"

#include <filesystem>

namespace kiln::keras {
namespace fs = std::filesystem;
using formats::InputFile;
using formats::ModelKind;
namespace {

constexpr const char *kConfig = "config.json", *kMetadata = "metadata.json",
                     *kWeights = "model.weights.h5";
constexpr uint64_t kPeekBytes = 4096, kMaxJsonBytes = 64 << 20;

/// Hdf5, Keras for an archive, Json, or Unknown.
ModelKind kindOf(const InputFile &file) {
  formats::Bytes head = file.head(kPeekBytes);
  std::string storage;
  if (auto text = formats::decodeText(head.view, storage)) {
    llvm::StringRef start = *text;
    bool describes = formats::classifyText(start) == ModelKind::Json &&
                     start.contains("\"class_name\"") &&
                     !start.contains("\"modelTopology\"");
    return describes ? ModelKind::Json : ModelKind::Unknown;
  }
  if (formats::classifyBinary(head.view) == ModelKind::Hdf5)
    return ModelKind::Hdf5;
  // An archive names its first member at its start, and all at its end.
  if (head.view.starts_with("PK\x03\x04"))
    for (const formats::Bytes &part : {head, file.tail(kPeekBytes)})
      if (llvm::StringRef names = part.view;
          names.contains(kWeights) || names.contains("\"keras_version\""))
        return ModelKind::Keras;
  return ModelKind::Unknown;
}

void expectSmall(uint64_t size) {
  if (size > kMaxJsonBytes)
    throw Error(Code::ResourceExhausted, "its JSON is over 64 MB");
}

llvm::json::Value parseText(std::string_view bytes) {
  expectSmall(bytes.size());
  std::string storage;
  return parseJson(formats::decodeText(bytes, storage).value_or(bytes));
}

llvm::json::Value readJson(const std::string &path) {
  InputFile file(path);
  expectSmall(file.size());
  return parseText(file.readAll().view);
}

void setVersion(Source &source, llvm::StringRef text) {
  auto &[major, minor] = source.version;
  if (!text.empty() &&
      (text.consumeInteger(10, major) || !text.consume_front(".") ||
       text.consumeInteger(10, minor)))
    throw Error(Code::InvalidArgument, "its version of Keras is damaged");
  if (major < 2)
    throw Error(Code::Unimplemented,
                "Keras 1 saved it; load it and save it again with Keras 2");
}

void setVersion(Source &source, const llvm::json::Value &metadata) {
  setVersion(source,
             llvm::StringRef(Config(metadata)["keras_version"].text("")));
}

std::string rootText(const Hdf5 &file, const std::string &name) {
  std::vector<std::string> texts = file.texts("", name);
  return texts.empty() ? "" : texts.front();
}

Source readArchive(const InputFile &file) {
  formats::ZipReader archive(file);
  std::vector<zip_stat_t> members = archive.members();
  // A folder that was zipped again has its files one level down.
  auto read = [&](llvm::StringRef name) -> std::optional<formats::Bytes> {
    for (const zip_stat_t &member : members)
      if (llvm::sys::path::filename(member.name) == name) {
        if (member.size > unpackedLimit(file.size()))
          throw unpacksTooFar();
        return archive.read(member);
      }
    return std::nullopt;
  };
  auto require = [&](const char *name) {
    if (std::optional<formats::Bytes> bytes = read(name))
      return *bytes;
    throw Error(Code::NotFound, std::string("the archive has no ") + name +
                                    "; save the model again with Keras");
  };
  Source source{parseText(require(kConfig).view)};
  if (std::optional<formats::Bytes> metadata = read(kMetadata))
    setVersion(source, parseText(metadata->view));
  source.weights = readHdf5(require(kWeights).view);
  return source;
}

Source readWholeHdf5(const InputFile &file) {
  Source source{.weights = readHdf5(file.descriptor())};
  std::string description = rootText(source.weights, "model_config");
  if (description.empty())
    throw Error(Code::InvalidArgument,
                "this HDF5 file describes no model, and at most holds weights; "
                "give the JSON of model.to_json() as the model and this as its "
                "--checkpoint, or save the whole model with model.save()");
  source.description = parseText(description);
  source.version = {2, 0};
  setVersion(source,
             llvm::StringRef(rootText(source.weights, "keras_version")));
  return source;
}

Hdf5 readWeights(const std::string &path) {
  InputFile file(path);
  try {
    return kindOf(file) == ModelKind::Keras ? readArchive(file).weights
                                            : readHdf5(file.descriptor());
  } catch (const Error &error) {
    throw formats::locate(path, error);
  }
}

/// The HDF5 file that is named after `description`, or else the only one.
std::string weightsBeside(const std::string &description) {
  fs::path folder = formats::folderOf(description);
  std::string stem = fs::path(description).stem();
  std::vector<std::string> all, namesakes;
  for (const std::string &name : formats::listFolder(folder)) {
    llvm::StringRef rest = name;
    if (!rest.consume_back(".h5") && !rest.consume_back(".hdf5"))
      continue;
    all.push_back(name);
    if (rest == stem || rest == stem + ".weights" || rest == stem + "_weights")
      namesakes.push_back(name);
  }
  const std::vector<std::string> &found = namesakes.empty() ? all : namesakes;
  if (found.size() == 1)
    return folder / found.front();
  throw Error(Code::NotFound,
              "this describes a Keras model, and " +
                  (found.empty() ? "no .h5 file of weights is beside it"
                                 : "its weights may be any of " +
                                       model::listNames(found)) +
                  "; give them as its --checkpoint");
}

Source readDescription(const std::string &path, const std::string &weights) {
  Source source{readJson(path)};
  setVersion(source, source.description);
  std::string metadata = fs::path(path).replace_filename(kMetadata);
  if (fs::path(path).filename() == kConfig && formats::isPresent(metadata))
    setVersion(source, readJson(metadata));
  source.weights = readWeights(weights.empty() ? weightsBeside(path) : weights);
  return source;
}

} // namespace

bool isKerasModel(const std::string &path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    return formats::isPresent(fs::path(path) / kConfig) &&
           formats::isPresent(fs::path(path) / kWeights);
  return fs::is_regular_file(path, ignored) &&
         kindOf(InputFile(path)) != ModelKind::Unknown;
}

Source readSource(const std::string &path, const std::string &weights) {
  std::error_code ignored;
  if (fs::path folder = path; fs::is_directory(folder, ignored))
    return readDescription(folder / kConfig, weights.empty()
                                                 ? (folder / kWeights).string()
                                                 : weights);
  InputFile file(path);
  ModelKind kind = kindOf(file);
  if (kind == ModelKind::Unknown)
    throw Error(Code::InvalidArgument,
                "it is not a Keras model: a .keras file or folder, a whole "
                "model in HDF5, or JSON with weights beside it");
  Source source = kind == ModelKind::Json    ? readDescription(path, weights)
                  : kind == ModelKind::Keras ? readArchive(file)
                                             : readWholeHdf5(file);
  if (kind != ModelKind::Json && !weights.empty())
    source.weights = readWeights(weights);
  if (rootText(source.weights, "backend") == "theano")
    throw Error(Code::Unimplemented,
                "it was trained with Theano, whose kernels are flipped; load "
                "it and save it again with Keras on TensorFlow");
  return source;
}

} // namespace kiln::keras
