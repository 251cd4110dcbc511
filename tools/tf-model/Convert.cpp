// The commands that write files.

#include "lib/Api/Session/ModelSource.h"
#include "lib/Compiler/Models.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/ModelWriter.h"
#include "lib/Model/Formats/Spool.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Formats/Unicode.h"
#include "lib/Model/Freeze/Freeze.h"
#include "lib/Model/Graph/GraphInterface.h"
#include "lib/Model/Graph/Names.h"
#include "lib/Model/Graph/SavedModel.h"
#include "tools/tf-model/Commands.h"

#include <iostream>

namespace kiln::tfmodel {
namespace {

using namespace model;
using formats::Encoding;

Error wouldLose(const std::string &path, const std::string &field) {
  return {Code::Unimplemented, path + ": " + field +
                                   " is unknown here and would be lost; give "
                                   "--drop-unknown to go on without it"};
}

formats::ModelFile read(Flags &flags) {
  formats::ModelFile file = session::readModel(flags.model, flags.options);
  if (!file.skippedField.empty() && !flags.dropUnknown)
    throw wouldLose(file.path, file.skippedField);
  return file;
}

Encoding chooseEncoding(const Flags &flags, Encoding otherwise) {
  const std::string &path = flags.destination;
  if (flags.text || flags.binary)
    return flags.text ? Encoding::Text : Encoding::Binary;
  if (path.ends_with(".pb") || path.ends_with(".meta"))
    return Encoding::Binary;
  return formats::encodingFor(path) == Encoding::Text ? Encoding::Text
                                                      : otherwise;
}

template <typename Message>
void write(const Flags &flags, Message message, Encoding otherwise) {
  Encoding encoding = chooseEncoding(flags, otherwise);
  if (encoding == Encoding::Text) {
    if (flags.dropUnknown)
      message.DiscardUnknownFields();
    if (std::optional<std::string> field = formats::findUnknownField(message))
      throw wouldLose(flags.model, *field);
  }
  formats::writeProto(flags.destination, message, encoding);
}

std::vector<std::string> chooseOutputs(const Flags &flags, const Model &model) {
  std::vector<std::string> outputs =
      flags.outputs.empty() ? namesOf(model.outputs()) : flags.outputs;
  if (outputs.empty())
    throw Error(Code::InvalidArgument,
                flags.model +
                    ": the model has no evident outputs; give --output NAME");
  return outputs;
}

/// From `outputs` back to the placeholders that they need.
proto::SignatureDef makeSignature(const GraphModel &model,
                                  const std::vector<std::string> &outputs) {
  const Graph &graph = model.nodes();
  auto describe = [&](Port port) {
    TensorSpec spec =
        describeTensor(graph, port, model.graphDef().versions().producer());
    proto::TensorInfo info;
    info.set_name(graph.node(port.node).name() + ":" +
                  std::to_string(port.index));
    if (std::optional<proto::DataType> type = dataTypeOf(graph, port))
      info.set_dtype(*type);
    *info.mutable_tensor_shape() = formats::toProto(spec.shape);
    return info;
  };
  proto::SignatureDef signature;
  signature.set_method_name("tensorflow/serving/predict");
  llvm::SmallVector<Port> ports;
  for (const std::string &name : outputs)
    (*signature.mutable_outputs())[name] =
        describe(ports.emplace_back(model.findOutput(name)));
  for (const Schedule::Step &step : graph.schedule(ports).steps)
    if (const proto::NodeDef &node = graph.node(step.node);
        node.op() == "Placeholder")
      (*signature.mutable_inputs())[node.name()] = describe({step.node, 0});
  return signature;
}

/// The graph that the flags choose, as it is in the file.
proto::MetaGraphDef toMetaGraph(const Flags &flags, const GraphModel &model) {
  formats::ModelFile file = model.original();
  if (auto *saved = std::get_if<proto::SavedModel>(&file.content))
    return std::move(chooseGraph(*saved, flags.options.tags));
  if (auto *meta = std::get_if<proto::MetaGraphDef>(&file.content))
    return std::move(*meta);
  proto::MetaGraphDef meta;
  *meta.mutable_graph_def() =
      std::move(std::get<proto::GraphDef>(file.content));
  return meta;
}

/// A SavedModel runs only its init op, where a graph's user runs what they
/// like.
void addTableInitializer(const GraphModel &model, proto::MetaGraphDef &meta) {
  constexpr const char *kInitOp = "saved_model_main_op";
  if (findInitOp(meta))
    return;
  proto::NodeDef init;
  init.set_name(kInitOp);
  init.set_op("NoOp");
  for (Port port : freeze::declaredTableInitializers(model))
    init.add_input("^" + model.nodes().node(port.node).name());
  if (init.input().empty())
    return;
  *meta.mutable_graph_def()->add_node() = init;
  (*meta.mutable_collection_def())[kInitOp].mutable_node_list()->add_value(
      kInitOp);
}

/// Throws unless the model's saver can restore its variables.
void checkWeights(const GraphModel &model) {
  const Weights &weights = model.weights();
  if (!model.metaGraph() || !model.metaGraph()->has_saver_def())
    throw Error(Code::InvalidArgument,
                model.source().path +
                    ": the graph names no saver to restore its variables "
                    "with; give its .meta file, or freeze it first");
  runtime::ResourceManager checked;
  weights.restore(checked);
  if (weights.prefix().empty())
    throw Error(Code::FailedPrecondition,
                model.source().path +
                    ": a graph holds no weights; give its --checkpoint");
}

/// Everything in the model's checkpoint.
std::vector<formats::CheckpointEntry> savedValues(const GraphModel &model) {
  const Weights &weights = model.weights();
  if (!weights.variables().empty() || weights.needsSaverOps())
    checkWeights(model);
  if (!weights.source())
    return {};
  const formats::Checkpoint &checkpoint = *weights.source();
  formats::Spool spool;
  std::vector<formats::CheckpointEntry> entries;
  for (const std::string &key : checkpoint.keys())
    entries.push_back({key, checkpoint.read(key, "", &spool), "",
                       checkpoint.storedType(key)});
  return entries;
}

void exportSavedModel(const Flags &flags, const GraphModel &model) {
  if (flags.text)
    throw Error(Code::InvalidArgument,
                "a SavedModel folder is written as binary; leave out --text");
  const formats::ModelFile &file = model.source();
  bool isSaved = std::holds_alternative<proto::SavedModel>(file.content);
  proto::SavedModel saved;
  saved.set_saved_model_schema_version(1);
  // A SavedModel keeps its other graphs, unless tags pick one out.
  if (isSaved && flags.options.tags.empty())
    saved = std::get<proto::SavedModel>(model.original().content);
  else
    *saved.add_meta_graphs() = toMetaGraph(flags, model);
  proto::MetaGraphDef &meta = chooseGraph(saved, {});
  if (meta.meta_info_def().tags().empty())
    meta.mutable_meta_info_def()->add_tags("serve");
  if (signatureKeys(meta).empty() || !flags.outputs.empty())
    (*meta.mutable_signature_def())["serving_default"] =
        makeSignature(model, chooseOutputs(flags, model));
  if (!isSaved && !findAssets(meta).empty())
    throw Error(Code::FailedPrecondition,
                "the graph names assets, which only its SavedModel's folder "
                "has; convert that folder instead");
  addTableInitializer(model, meta);
  formats::writeSavedModel(flags.destination, saved, savedValues(model),
                           isSaved ? file.folder : "");
}

/// Makes a module's text the graph that it stands for.
void exportModule(formats::ModelFile &file, Flags &flags) {
  compiler::ExportedGraph exported = compiler::exportGraph(
      file.path, std::move(std::get<formats::MlirText>(file.content).text),
      flags.options);
  file.content = std::move(exported.graph);
  flags.options.checkpoint.clear();
  if (flags.outputs.empty())
    flags.outputs = exported.outputs;
  if (!exported.initializer.empty() && flags.kind != "saved-model")
    std::cout << "to run first: --init " << exported.initializer << "\n";
}

void writeFrozen(const Flags &flags, formats::ModelFile file) {
  std::unique_ptr<GraphModel> model =
      loadGraphModel(std::move(file), flags.options);
  freeze::FrozenGraph frozen = freeze::freeze(
      *model, chooseOutputs(flags, *model), nullptr,
      flags.dropUpdates ? freeze::Updates::Drop : freeze::Updates::Refuse);
  std::vector<std::string> inputs, optionalInputs;
  for (const proto::NodeDef &node : frozen.graph.node())
    if (node.op() == "Placeholder")
      inputs.push_back(node.name());
    else if (node.op() == "PlaceholderWithDefault")
      optionalInputs.push_back(node.name());
  int nodeCount = frozen.graph.node_size();
  write(flags, std::move(frozen.graph), Encoding::Binary);
  std::cout << "nodes: " << nodeCount
            << "\nvariables folded in: " << frozen.variableCount << "\ninputs: "
            << (inputs.empty() ? "none" : formats::printable(listNames(inputs)))
            << "\noutputs: " << formats::printable(listNames(frozen.outputs))
            << "\n";
  if (!optionalInputs.empty())
    std::cout << "inputs that have defaults: "
              << formats::printable(listNames(optionalInputs)) << "\n";
  if (!frozen.droppedUpdates.empty())
    std::cout << "no longer updated: "
              << formats::printable(listNames(frozen.droppedUpdates)) << "\n";
  if (frozen.hasTables)
    std::cout << "to fill its tables: --init " << freeze::kTableInitializer
              << "\n";
  for (const std::string &asset : frozen.assets)
    std::cout << "to read " << formats::printable(asset) << ": --allow-read "
              << formats::printable(formats::folderOf(asset)) << "\n";
}

} // namespace

void writeFrozen(Flags flags) { writeFrozen(flags, read(flags)); }

void convert(Flags flags) {
  formats::ModelFile file = read(flags);
  // A Keras model's weights have no checkpoint to stay in.
  if (file.weights) {
    bool namesFile = flags.text || flags.destination.ends_with(".pb") ||
                     chooseEncoding(flags, Encoding::Binary) == Encoding::Text;
    if (flags.kind == "graph" || (flags.kind.empty() && namesFile))
      return writeFrozen(flags, std::move(file));
    if (flags.kind == "meta-graph")
      throw Error(Code::InvalidArgument,
                  "a MetaGraph would not hold a Keras model's weights; convert "
                  "it to a graph or a saved-model");
    flags.kind = "saved-model";
  }
  if (std::holds_alternative<formats::MlirText>(file.content))
    exportModule(file, flags);
  Encoding same = file.isText ? Encoding::Text : Encoding::Binary;
  Encoding other = file.isText ? Encoding::Binary : Encoding::Text;
  if (flags.kind.empty()) {
    if (auto *graph = std::get_if<proto::GraphDef>(&file.content))
      return write(flags, std::move(*graph), other);
    if (auto *meta = std::get_if<proto::MetaGraphDef>(&file.content))
      return write(flags, std::move(*meta), other);
    if (auto *saved = std::get_if<proto::SavedModel>(&file.content))
      return write(flags, std::move(*saved), other);
  }
  std::unique_ptr<GraphModel> model =
      loadGraphModel(std::move(file), flags.options);
  if (flags.kind == "graph")
    write(flags, model->graphDef(), same);
  else if (flags.kind == "meta-graph")
    write(flags, toMetaGraph(flags, *model), same);
  else
    exportSavedModel(flags, *model);
}

} // namespace kiln::tfmodel
