#include "lib/Model/Formats/ModelFile.h"

#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/ModelKind.h"
#include "lib/Model/Formats/ModelPath.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/Unicode.h"

#include <algorithm>

namespace kiln::formats {
namespace {

/// Parses `text` if the file is text, and otherwise its bytes.
void parse(ModelFile &model, std::string_view bytes,
           std::optional<std::string_view> text, const std::string &what,
           google::protobuf::Message &message) {
  if (text) {
    if (auto problem = parseTextProto(*text, message, &model.skippedField))
      throw Error(Code::InvalidArgument,
                  model.path + ": cannot parse this text " + what + ": " +
                      *problem +
                      "; correct it, or fetch it again if it is truncated");
  } else if (!parseBinaryProto(bytes, message)) {
    throw Error(Code::DataLoss, model.path + ": this " + what +
                                    " is truncated or corrupt (it has " +
                                    std::to_string(bytes.size()) +
                                    " bytes); download or export it again");
  }
}

/// Says what a file is that is too large to be a model, from its start.
Error oversized(const InputFile &file) {
  switch (ModelKind kind = classifyBinary(file.head(1 << 20).view)) {
  case ModelKind::GraphDef:
  case ModelKind::MetaGraph:
  case ModelKind::SavedModel:
  case ModelKind::Unknown:
    return {Code::InvalidArgument,
            file.path() + ": a graph cannot exceed 2 GB; export a SavedModel "
                          "that keeps its weights in variables"};
  default:
    return refusal(file.path(), kind);
  }
}

/// Since unknown fields are skipped, unrelated protobufs parse as graphs too.
bool hasOps(const proto::GraphDef &graph) {
  return graph.library().function_size() ||
         std::ranges::any_of(graph.node(), [](const proto::NodeDef &node) {
           return !node.op().empty();
         });
}

Error emptyError(const std::string &path, const std::string &problem) {
  return {Code::InvalidArgument,
          path + ": " + problem + "; download or export the model again"};
}

} // namespace

ModelFile readModelFile(const std::string &path) {
  ModelFile model;
  ModelPath found = resolveModelPath(path);
  if (found.file.empty())
    throw refusal(path, ModelKind::Checkpoint);
  model.path = found.file;
  model.folder = folderOf(model.path);

  InputFile file(model.path);
  if (file.size() > kMaxProtoSize)
    throw oversized(file);
  if (file.size())
    model.stamp = file.stamp();
  Bytes bytes = file.readAll();
  std::string storage;
  std::optional<std::string_view> text = decodeText(bytes.view, storage);
  if (text && text->find_first_not_of(" \t\r\n") == text->npos)
    throw emptyError(model.path, "the file is empty");

  model.isText = text.has_value();
  ModelKind kind = text ? classifyText(*text) : classifyBinary(bytes.view);
  switch (kind) {
  case ModelKind::Mlir:
    model.content = MlirText{std::string(*text)};
    return model;
  case ModelKind::SavedModel: {
    auto &savedModel = model.content.emplace<proto::SavedModel>();
    parse(model, bytes.view, text, "SavedModel", savedModel);
    if (savedModel.meta_graphs().empty())
      throw emptyError(model.path, "the SavedModel has no graph");
    return model;
  }
  case ModelKind::MetaGraph: {
    auto &meta = model.content.emplace<proto::MetaGraphDef>();
    parse(model, bytes.view, text, "MetaGraph", meta);
    if (!hasOps(meta.graph_def()))
      throw emptyError(model.path, "the MetaGraph has no ops");
    model.checkpoint = found.checkpoint.empty() ? checkpointBeside(model.path)
                                                : found.checkpoint;
    return model;
  }
  case ModelKind::GraphDef: {
    auto &graph = model.content.emplace<proto::GraphDef>();
    parse(model, bytes.view, text, "GraphDef", graph);
    if (!hasOps(graph))
      throw emptyError(model.path, "the graph has no ops");
    return model;
  }
  case ModelKind::Unknown: {
    // A graph may start with a field that is newer than this code.
    auto &graph = model.content.emplace<proto::GraphDef>();
    bool parsed = text ? !parseTextProto(*text, graph, &model.skippedField)
                       : parseBinaryProto(bytes.view, graph);
    if (parsed && hasOps(graph))
      return model;
    [[fallthrough]];
  }
  default:
    throw refusal(model.path, kind);
  }
}

bool isMlirText(std::string_view text) {
  std::string storage;
  std::optional<std::string_view> decoded = decodeText(text, storage);
  return decoded && classifyText(*decoded) == ModelKind::Mlir;
}

} // namespace kiln::formats
