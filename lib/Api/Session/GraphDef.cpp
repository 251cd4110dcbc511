#include "kiln/GraphDef.h"

#include "lib/Api/Graph/GraphFormat.h"
#include "lib/Api/Graph/MetaGraph.h"
#include "lib/Api/Session/SavedTables.h"
#include "lib/Model/Formats/ProtoParsing.h"

namespace kiln {
namespace {

proto::GraphDef parse(std::string_view bytes) {
  proto::GraphDef graph;
  if (!formats::parseBinaryProto(bytes, graph))
    throw Error(Code::InvalidArgument, "the bytes are not a binary GraphDef");
  return graph;
}

/// The name of the node that each checkpoint key fills.
std::map<std::string, std::string> savedNodes(const model::GraphModel &model) {
  std::map<std::string, std::string> byVariable;
  for (const proto::NodeDef &node : model.graphDef().node())
    if (model::isVariable(node))
      byVariable.emplace(model::describeVariable(node).spec.name, node.name());
  std::optional<session::TableNodes> tables = session::tablesOfSaver(model);
  bool isPlain = tables.has_value();
  auto byKey = tables.value_or(session::TableNodes());
  for (const model::SavedVariable &saved : model.variables()) {
    auto node = byVariable.find(saved.spec.name);
    isPlain = isPlain && saved.slice.empty() && node != byVariable.end() &&
              byKey.insert(std::pair(saved.key, node->second)).first->second ==
                  node->second;
  }
  if (!isPlain)
    throw Error(
        Code::Unimplemented,
        model.source().path +
            ": its saver restores more than tables and whole variables, "
            "each from a key of its own; open the file with a Session instead");
  return byKey;
}

} // namespace

std::vector<NodeSummary> listNodes(std::string_view graphDef) {
  proto::GraphDef graph = parse(graphDef);
  std::vector<NodeSummary> nodes;
  for (const proto::NodeDef &node : graph.node())
    nodes.push_back({node.name(),
                     node.op(),
                     node.device(),
                     {node.input().begin(), node.input().end()}});
  return nodes;
}

std::string graphDefToText(std::string_view graphDef) {
  return formats::encodeProto(parse(graphDef), formats::Encoding::Text);
}

void writeGraphDef(std::string_view graphDef, const std::string &path,
                   GraphFormat format) {
  formats::writeProto(path, parse(graphDef), graph::encodingOf(format));
}

std::optional<Saver> importMetaGraph(Graph &graph, const std::string &path,
                                     const ImportOptions &options) {
  formats::ModelFile file = formats::readModelFile(path);
  if (!std::holds_alternative<proto::MetaGraphDef>(file.content))
    throw Error(Code::InvalidArgument, path + ": it is not a MetaGraph");
  // The checkpoint beside the file need not be the one that will be restored.
  file.checkpoint.clear();
  auto model = model::loadGraphModel(std::move(file), {});
  std::map<std::string, std::string> saved = savedNodes(*model);
  ImportedNodes nodes =
      graph.importGraphDef(model->graphDef().SerializeAsString(), options);
  graph::importCollections(graph, *model->metaGraph(), nodes);
  if (saved.empty())
    return std::nullopt;
  SaverOptions settings;
  if (model->metaGraph()->has_saver_def()) {
    const proto::SaverDef &saver = model->metaGraph()->saver_def();
    settings.maxToKeep = saver.max_to_keep();
    settings.keepEvery = Hours(saver.keep_checkpoint_every_n_hours());
  }
  for (const auto &[key, node] : saved)
    settings.variables.emplace(key, nodes.at(node).output(0));
  return Saver(graph, std::move(settings));
}

} // namespace kiln
