#include "kiln/Graph.h"

#include "lib/Api/Graph/GraphFormat.h"
#include "lib/Api/Graph/State.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/ModelFile.h"
#include "lib/Model/Formats/ProtoParsing.h"

namespace kiln {
namespace {

proto::GraphDef &graphIn(formats::ModelFile &file) {
  if (auto *graph = std::get_if<proto::GraphDef>(&file.content))
    return *graph;
  if (auto *meta = std::get_if<proto::MetaGraphDef>(&file.content))
    return *meta->mutable_graph_def();
  throw Error(Code::InvalidArgument,
              "only a GraphDef or a MetaGraph can be imported; open this with "
              "a Session, or freeze it first");
}

} // namespace

Graph::Graph() : state(std::make_shared<graph::State>()) {}
Graph::~Graph() = default;

void Graph::admit(const std::string &type) { state->admit(type); }

Operation Graph::build(const OperationSpec &spec) { return state->build(spec); }

std::vector<Operation> Graph::operations() const { return state->operations(); }

Operation Graph::operation(const std::string &name) const {
  return state->operation(name);
}

Output Graph::output(const std::string &name) const {
  auto [node, suffix] = llvm::StringRef(name).rsplit(':');
  int index = 0;
  if (suffix.getAsInteger(10, index))
    return operation(name).output(0);
  return operation(node.str()).output(index);
}

ImportedNodes Graph::importGraphDef(std::string_view bytes,
                                    const ImportOptions &options) {
  proto::GraphDef imported;
  if (!formats::parseBinaryProto(bytes, imported))
    throw Error(Code::InvalidArgument, "the bytes are not a binary GraphDef");
  return state->add(std::move(imported), {options});
}

ImportedNodes Graph::importFile(const std::string &path,
                                const ImportOptions &options) {
  formats::ModelFile file = formats::readModelFile(path);
  try {
    return state->add(std::move(graphIn(file)), {options});
  } catch (const Error &error) {
    throw formats::locate(file.path, error);
  }
}

std::map<std::string, Collection> Graph::collections() const {
  return state->collections();
}

void Graph::setCollection(const std::string &key, Collection items) {
  state->setCollection(key, std::move(items));
}

std::string Graph::toGraphDef(GraphFormat format) const {
  return formats::encodeProto(state->snapshot(), graph::encodingOf(format));
}

void Graph::write(const std::string &path, GraphFormat format) const {
  formats::writeProto(path, state->snapshot(), graph::encodingOf(format));
}

} // namespace kiln
