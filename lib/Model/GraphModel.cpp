#include "lib/Model/GraphModel.h"

#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/Versions.h"
#include "lib/Model/Graph/Fingerprint.h"
#include "lib/Model/Graph/GraphInterface.h"
#include "lib/Model/Graph/Names.h"

using namespace llvm;

namespace kiln::model {
namespace {

/// Calls `action`, and names the file in any error that it throws.
template <typename Action> auto inFile(const std::string &path, Action action) {
  try {
    return action();
  } catch (const Error &error) {
    throw formats::locate(path, error);
  }
}

/// Null for a plain GraphDef. The graph gains the signature's defaults.
const proto::MetaGraphDef *prepareMetaGraph(formats::ModelFile &file,
                                            const ModelOptions &options,
                                            ReplacedNodes &defaulted) {
  auto *meta = std::get_if<proto::MetaGraphDef>(&file.content);
  if (auto *saved = std::get_if<proto::SavedModel>(&file.content))
    meta = &chooseGraph(*saved, options.tags);
  else if (!options.tags.empty() || (!meta && !options.signature.empty()))
    throw Error(
        Code::InvalidArgument,
        meta
            ? "a MetaGraph is one graph, so tags choose nothing; leave them out"
            : "a GraphDef has no signatures or tags; name its inputs "
              "and outputs instead");
  if (const auto *chosen =
          meta ? chooseSignature(*meta, options.signature) : nullptr)
    defaulted = applyDefaults(*chosen, *meta->mutable_graph_def());
  return meta;
}

} // namespace

GraphModel::GraphModel(formats::ModelFile parsed, const ModelOptions &options)
    : file(std::make_shared<formats::ModelFile>(std::move(parsed))),
      tags(options.tags), meta(prepareMetaGraph(*file, options, defaulted)),
      definition(meta ? meta->graph_def()
                      : std::get<proto::GraphDef>(file->content)),
      library(definition.library()), graph(definition, library),
      checkpoint(options.checkpoint) {
  formats::checkGraphVersions(definition.versions());
  const auto *chosen =
      meta ? chooseSignature(*meta, options.signature) : nullptr;
  signature = chosen ? readSignature(*chosen) : evidentSignature();
  for (TensorSpec &input : signature.inputs.specs)
    input = describeFeed(input.name);
}

formats::ModelFile GraphModel::original() const {
  formats::ModelFile copy = *file;
  if (auto *saved = std::get_if<proto::SavedModel>(&copy.content))
    undoDefaults(defaulted, *chooseGraph(*saved, tags).mutable_graph_def());
  else if (auto *only = std::get_if<proto::MetaGraphDef>(&copy.content))
    undoDefaults(defaulted, *only->mutable_graph_def());
  return copy;
}

TensorSpec GraphModel::describeInput(const std::string &name) const {
  return inFile(file->path, [&] { return describeFeed(name); });
}

Fingerprint GraphModel::fingerprint(const Request &request) const {
  Fingerprint found;
  select(request, [&](const PrunedGraph &pruned, ArrayRef<Port> feeds) {
    Digest digest;
    digest.add(request.fetches, feeds.size());
    for (auto [spec, port] : zip(request.feeds, feeds))
      digest.add(spec.name, spec.dtype, spec.shape,
                 graph.node(port.node).name(), port.index);
    found = fingerprintOf(pruned, std::move(digest), file);
  });
  return found;
}

Port GraphModel::findOutput(const std::string &name) const {
  return inFile(file->path,
                [&] { return findPort(name, signature.outputs, "tensor"); });
}

TensorSpec GraphModel::describe(Port port) const {
  return describeTensor(graph, port, definition.versions().producer());
}

Signature GraphModel::evidentSignature() const {
  Signature evident;
  Interface likely = guessInterface(graph, meta);
  for (Port port : likely.inputs)
    if (TensorSpec input = describe(port); input.dtype)
      evident.inputs.specs.push_back(std::move(input));
  evident.outputs.specs =
      describeTensors(graph, likely.outputs, definition.versions().producer());
  return evident;
}

/// A signature may declare less than its placeholder does, or more.
TensorSpec GraphModel::describeFeed(const std::string &name) const {
  Port port = findPort(name, signature.inputs, "input");
  TensorSpec spec = describe(port);
  spec.name = name;
  if (auto declared = std::ranges::find(inputs(), name, &TensorSpec::name);
      declared != inputs().end()) {
    if (!spec.dtype)
      spec.dtype = declared->dtype;
    if (!spec.shape)
      spec.shape = declared->shape;
  }
  if (!spec.dtype)
    spec.dtype = consumedDType(graph, port);
  if (!spec.dtype)
    throw Error(Code::Unimplemented,
                "'" + name +
                    "' cannot be fed, for its dtype is unknown or unsupported");
  return spec;
}

Port GraphModel::findPort(const std::string &name, const SignatureSide &side,
                          StringRef what) const {
  auto key = side.tensors.find(name);
  const std::string &tensor = key == side.tensors.end() ? name : key->second;
  if (std::optional<Port> port = graph.find(tensor); port && !port->isControl())
    return *port;

  // These are the codes of TensorFlow's native session.
  Code code = what == "node"       ? Code::NotFound
              : graph.find(tensor) ? Code::OutOfRange
                                   : Code::InvalidArgument;
  std::string message = "no " + what.str() + " named '" + tensor + "'";
  std::vector<std::string> candidates = namesOf(side.specs);
  for (const proto::NodeDef &node : definition.node())
    candidates.push_back(node.name());
  StringRef stem = StringRef(tensor).rsplit(':').first;
  std::optional<std::string> nearest = nearestName(stem, candidates);
  if (!nearest)
    throw Error(code, message + offerChoices(tensor, namesOf(side.specs)));
  if (std::string indexed = *nearest + tensor.substr(stem.size());
      graph.find(indexed))
    nearest = indexed;
  throw Error(code, message + "; did you mean '" + *nearest + "'?");
}

SmallVector<Port> GraphModel::findFeeds(ArrayRef<TensorSpec> feeds) const {
  SmallVector<Port> ports;
  std::map<Port, std::string> names;
  for (const TensorSpec &feed : feeds) {
    ports.push_back(findPort(feed.name, signature.inputs, "input"));
    if (auto [first, isNew] = names.emplace(ports.back(), feed.name); !isNew)
      throw Error(Code::InvalidArgument, "one tensor is fed twice, as '" +
                                             first->second + "' and as '" +
                                             feed.name + "'");
  }
  return ports;
}

void GraphModel::refuseUnfedPlaceholders(const Body &main) const {
  std::vector<TensorSpec> missing;
  for (const Schedule::Step &step : main.schedule.steps) {
    if (graph.node(step.node).op() != "Placeholder")
      continue;
    std::string name = graph.node(step.node).name();
    for (const auto &[key, tensor] : signature.inputs.tensors)
      if (graph.find(tensor) == Port{step.node, 0})
        name = key;
    missing.push_back(describeFeed(name));
  }
  if (!missing.empty())
    throw missingInputs(missing);
}

void GraphModel::select(
    const Request &request,
    function_ref<void(const PrunedGraph &, ArrayRef<Port>)> use) const {
  inFile(file->path, [&] {
    SmallVector<Port> feeds = findFeeds(request.feeds), fetches, targets;
    for (const std::string &name : request.fetches)
      fetches.push_back(findPort(name, signature.outputs, "tensor"));
    for (StringRef name : request.targets) {
      name.consume_front("^");
      targets.push_back(
          {findPort(name.str(), {}, "node").node, Port::kControl});
    }
    PrunedGraph pruned(graph, feeds, fetches, targets);
    refuseUnfedPlaceholders(pruned.main());
    use(pruned, feeds);
  });
}

const Weights &GraphModel::weights() const {
  std::scoped_lock lock(weightsMutex);
  if (!openedWeights)
    openedWeights.emplace(*file, meta, graph, checkpoint);
  return *openedWeights;
}

void GraphModel::restore(runtime::ResourceManager &resources) const {
  if (!meta && checkpoint.empty())
    return;
  weights().restore(resources);
  // A save since the graph was read has brought another model's weights.
  if (file->stamp && std::holds_alternative<proto::SavedModel>(file->content))
    formats::expectUnchanged(file->path, *file->stamp);
  // A SavedModel may leave it to its init op to give variables their values.
  if (std::holds_alternative<proto::SavedModel>(file->content) &&
      meta->has_saver_def() && weights().prefix().empty() &&
      !weights().variables().empty() && initializers().empty())
    throw Error(Code::NotFound,
                file->folder + "/variables/variables.index: the SavedModel's "
                               "weights are missing; copy its whole folder, or "
                               "give a --checkpoint");
}

std::vector<std::pair<std::string, Tensor>> GraphModel::assetFeeds() const {
  std::vector<std::pair<std::string, Tensor>> feeds;
  if (meta && std::holds_alternative<proto::SavedModel>(file->content))
    for (const auto &[tensor, name] :
         inFile(file->path, [&] { return findAssets(*meta); }))
      feeds.emplace_back(tensor, Tensor::of<std::string>(
                                     {}, {file->folder + "/assets/" + name}));
  return feeds;
}

std::vector<Initializer> GraphModel::initializers() const {
  if (!meta && checkpoint.empty())
    return {};
  std::vector<Initializer> steps =
      weights().saverSteps(/*prefixIsCallers=*/!checkpoint.empty());
  if (!meta)
    return steps;
  // Most SavedModels have an empty init op, which is not worth a compilation.
  auto isEmpty = [&](const std::string &name) {
    std::optional<Port> port = graph.find(name);
    return port && graph.node(port->node).op() == "NoOp" &&
           graph.node(port->node).input().empty();
  };
  std::optional<std::string> name = findInitOp(*meta);
  if (name && !isEmpty(*name))
    steps.push_back({*name, assetFeeds()});
  if (!name)
    for (const std::string &filler : namesIn(*meta, "table_initializer"))
      steps.push_back({filler, assetFeeds()});
  return steps;
}

std::unique_ptr<GraphModel> loadGraphModel(formats::ModelFile file,
                                           const ModelOptions &options) {
  std::string path = file.path;
  if (std::holds_alternative<formats::MlirText>(file.content))
    throw Error(Code::InvalidArgument,
                path + ": this is MLIR, which needs no import");
  return inFile(path, [&] {
    return std::make_unique<GraphModel>(std::move(file), options);
  });
}

} // namespace kiln::model
