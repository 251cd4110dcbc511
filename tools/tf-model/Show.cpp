#include "lib/Api/Keras/Import.h"
#include "lib/Model/Formats/ModelPath.h"
#include "lib/Model/Formats/Unicode.h"
#include "lib/Model/Graph/GraphInterface.h"
#include "lib/Model/Graph/SavedModel.h"
#include "lib/Model/Graph/Weights.h"
#include "tools/tf-model/Commands.h"

#include "llvm/ADT/StringExtras.h"

#include <iostream>

namespace kiln::tfmodel {
namespace {

using namespace model;
using Rows = std::vector<std::vector<std::string>>;

/// Prints a heading and, below it, rows in aligned columns; or nothing.
void printTable(const std::string &heading, Rows rows) {
  if (rows.empty())
    return;
  for (auto &row : rows)
    for (std::string &cell : row)
      cell = formats::printable(cell);
  std::map<size_t, size_t> widths;
  for (const auto &row : rows)
    for (auto [column, cell] : llvm::enumerate(row))
      widths[column] = std::max(widths[column], cell.size());
  std::cout << "\n" << formats::printable(heading) << ":\n";
  for (const auto &row : rows) {
    std::string line;
    for (auto [column, cell] : llvm::enumerate(row))
      line += "  " + cell + std::string(widths[column] - cell.size(), ' ');
    std::cout << llvm::StringRef(line).rtrim().str() << "\n";
  }
}

void showCheckpoint(const std::string &prefix) {
  formats::Checkpoint checkpoint(prefix);
  Rows rows;
  for (const std::string &key : checkpoint.keys())
    rows.push_back({key, describeType(checkpoint.describe(key))});
  std::cout << formats::printable(prefix)
            << ": a checkpoint, which holds weights but no graph\n";
  printTable("tensors", rows);
}

void showSignature(const std::string &key,
                   const proto::SignatureDef &definition) {
  Signature signature = readSignature(definition);
  Rows rows;
  auto addRows = [&](const char *role, const SignatureSide &side) {
    for (const auto &[name, tensor] : side.tensors) {
      auto spec = std::ranges::find(side.specs, name, &TensorSpec::name);
      rows.push_back(
          {role, name,
           spec == side.specs.end() ? "has a default" : describeType(*spec),
           tensor});
    }
  };
  addRows("input", signature.inputs);
  addRows("output", signature.outputs);
  printTable("signature " + key, rows);
}

void showPorts(const std::string &heading, const Graph &graph,
               const std::vector<Port> &ports, int producer) {
  Rows rows;
  for (auto [port, spec] :
       llvm::zip(ports, describeTensors(graph, ports, producer))) {
    std::string type = spec.shape   ? describeType(spec)
                       : spec.dtype ? std::string(nameOf(*spec.dtype))
                                    : "";
    rows.push_back({spec.name, type, graph.node(port.node).op()});
  }
  printTable(heading, rows);
}

void showOps(const proto::GraphDef &definition, const Library &library) {
  struct Uses {
    int count = 0;
    std::string firstNode;
  };
  std::map<std::string, Uses> uses;
  auto count = [&](const auto &nodes) {
    for (const proto::NodeDef &node : nodes)
      if (!library.find(node.op()))
        ++uses.try_emplace(node.op(), Uses{0, node.name()}).first->second.count;
  };
  count(definition.node());
  for (const proto::FunctionDef &function : definition.library().function())
    count(function.node_def());
  Rows all, unsupported;
  for (const auto &[op, use] : uses) {
    all.push_back({op, std::to_string(use.count)});
    if (!tf::findOpDef(op))
      unsupported.push_back({op, std::to_string(use.count),
                             "as in node '" + use.firstNode + "'"});
  }
  printTable("ops", all);
  printTable("unsupported ops, which matter only to outputs that need them",
             unsupported);
}

void showVariables(const Weights &weights) {
  Rows rows;
  for (const auto &[spec, key, slice, type] : weights.variables())
    rows.push_back({spec.name, describeType(spec),
                    key == spec.name ? "" : "key " + key,
                    slice.empty() ? "" : "slice " + slice});
  printTable(weights.prefix().empty()
                 ? "variables, which need a --checkpoint for their values"
                 : "variables, from " + weights.prefix(),
             rows);
}

void showGraph(const Flags &flags, const formats::ModelFile &file,
               const proto::GraphDef &definition,
               const proto::MetaGraphDef *meta) {
  Library library(definition.library());
  Graph graph(definition, library);
  std::cout << "nodes: " << graph.size()
            << "\nfunctions: " << definition.library().function_size() << "\n";
  std::vector<std::string> keys =
      meta ? signatureKeys(*meta) : std::vector<std::string>();
  if (const std::string &key = flags.options.signature; meta && !key.empty())
    showSignature(key, *chooseSignature(*meta, key));
  else
    for (const std::string &each : keys)
      showSignature(each, meta->signature_def().at(each));
  if (keys.empty()) {
    int producer = definition.versions().producer();
    Interface likely = guessInterface(graph, meta);
    showPorts("likely inputs", graph, likely.inputs, producer);
    showPorts("likely outputs", graph, likely.outputs, producer);
  }
  if (meta) {
    Rows assets;
    for (const auto &[tensor, name] : findAssets(*meta))
      assets.push_back({name, tensor});
    printTable("assets", assets);
  }
  showVariables(Weights(file, meta, graph, flags.options.checkpoint));
  showOps(definition, library);
}

void showSavedModel(const Flags &flags, const formats::ModelFile &file,
                    proto::SavedModel &model) {
  const proto::MetaGraphDef *chosen =
      flags.options.tags.empty() ? nullptr
                                 : &chooseGraph(model, flags.options.tags);
  for (const proto::MetaGraphDef &meta : model.meta_graphs()) {
    if (chosen && &meta != chosen)
      continue;
    std::cout << "\ntags: "
              << formats::printable(
                     llvm::join(meta.meta_info_def().tags(), ","))
              << "\n";
    showGraph(flags, file, meta.graph_def(), &meta);
  }
}

void showKeras(const Flags &flags) {
  keras::Summary summary =
      keras::summarize(flags.model, flags.options.checkpoint);
  std::cout << formats::printable(flags.model) << ": a model of Keras "
            << summary.majorVersion << "\n";
  auto show = [](const char *heading, const std::vector<TensorSpec> &specs) {
    Rows rows;
    for (const TensorSpec &spec : specs)
      rows.push_back({spec.name, describeType(spec)});
    printTable(heading, rows);
  };
  show("inputs", summary.inputs);
  show("outputs", summary.outputs);
  Rows rows{{"name", "class", "parameters", "gives"}};
  for (const keras::Summary::Row &layer : summary.layers)
    rows.push_back(
        {layer.name, layer.className, std::to_string(layer.parameters),
         llvm::join(llvm::map_range(layer.results, describeType), ", ")});
  printTable("layers", rows);
  std::cout << "\nparameters: " << summary.parameters << "\n";
}

} // namespace

void show(const Flags &flags) {
  if (keras::isKerasModel(flags.model))
    return showKeras(flags);
  if (formats::ModelPath found = formats::resolveModelPath(flags.model);
      found.file.empty())
    return showCheckpoint(found.checkpoint);
  formats::ModelFile file = formats::readModelFile(flags.model);
  std::string start = formats::printable(file.path) +
                      (file.isText ? ": a text " : ": a binary ");
  if (auto *saved = std::get_if<proto::SavedModel>(&file.content)) {
    std::cout << start << "SavedModel\n";
    showSavedModel(flags, file, *saved);
  } else if (auto *meta = std::get_if<proto::MetaGraphDef>(&file.content)) {
    std::cout << start << "MetaGraph\n";
    showGraph(flags, file, meta->graph_def(), meta);
  } else if (auto *graph = std::get_if<proto::GraphDef>(&file.content)) {
    std::cout << start << "GraphDef\n";
    showGraph(flags, file, *graph, nullptr);
  } else {
    throw Error(Code::InvalidArgument,
                file.path + ": this is MLIR; read it with tf-opt");
  }
}

} // namespace kiln::tfmodel
