// Writes traced functions as files.

#include "kiln/SavedModel.h"
#include "kiln/Saver.h"
#include "lib/Api/Eager/TraceGraph.h"
#include "lib/Api/Eager/Traced.h"
#include "lib/Compiler/Inspector.h"
#include "lib/Model/Formats/ModelWriter.h"
#include "lib/Model/GraphModel.h"

namespace kiln {
namespace {

using eager::Traced;
using eager::TraceWriter;

/// Functions as a graph, with a session that has their variables' values.
class Exported {
public:
  Exported(eager::Context &context, TraceWriter &writer)
      : session(graph, {.threads = 1,
                        .resources = resources,
                        .device = DeviceChoice::Cpu}) {
    graph.importGraphDef(
        formats::encodeProto(writer.graph(), formats::Encoding::Binary),
        {.prefix = ""});
    context.synchronize();
    for (const auto &[name, handle] : writer.variables) {
      const eager::Resource &source = *eager::resourceOf(handle);
      eager::Context::managerOf(resources)
          ->variable(runtime::resourceName("", name))
          ->assign(source.read(source.dtype));
    }
  }

  Graph graph;
  Resources resources;
  Session session;
};

/// The node of each variable, by its key. Adds the nodes that `writer` lacks.
std::map<std::string, std::string> keyVariables(TraceWriter &writer,
                                                const NamedVariables &named,
                                                const eager::Context &context) {
  std::map<std::string, std::string> nodes;
  llvm::StringSet<> keyed;
  model::NameTable keys;
  for (const auto &[key, variable] : named) {
    if (!eager::resourceOf(variable.handle()) ||
        &variable.handle().operation().environment() != &context)
      throw Error(Code::InvalidArgument,
                  "'" + key + "' is not a variable of the signatures' session");
    keyed.insert(nodes[key] = writer.addVariable(variable.handle()));
    keys.insert(key);
  }
  for (const auto &[node, handle] : writer.variables)
    if (!keyed.contains(node)) {
      std::string key = keys.freeName(node);
      keys.insert(key);
      nodes[key] = node;
    }
  return nodes;
}

void requireResults(const Traced &function) {
  if (function.trace->results.empty())
    throw Error(Code::InvalidArgument,
                "'" + function.name +
                    "' returns nothing, so no file could make it run");
}

Signature signatureOf(const SavedSignature &saved,
                      const model::Request &request, const Graph &graph) {
  Signature signature;
  for (auto [input, feed] : llvm::zip(saved.function.inputs(), request.feeds))
    signature.inputs.emplace(input.name, graph.output(feed.name));
  std::vector<std::string> keys = saved.outputs.empty()
                                      ? model::namesOf(saved.function.outputs())
                                      : saved.outputs;
  for (auto [key, fetch] : llvm::zip(keys, request.fetches))
    signature.outputs.emplace(key, graph.output(fetch));
  if (keys.size() != request.fetches.size() ||
      signature.outputs.size() != keys.size())
    throw Error(Code::InvalidArgument,
                "a signature needs a different key for each of its " +
                    std::to_string(request.fetches.size()) + " results");
  return signature;
}

} // namespace

std::string ConcreteFunction::toMlir() const {
  eager::Gate::Pass pass(traced->trace->context->gate);
  TraceWriter writer(TraceWriter::Purpose::Run);
  model::Request request = writer.add(*traced->trace, inputs());
  return compiler::printImported(
      *model::modelOf(std::move(writer.graph()), traced->name), request);
}

void ConcreteFunction::writeGraphDef(const std::string &path,
                                     GraphFormat format) const {
  requireResults(*traced);
  eager::Context &context = *traced->trace->context;
  eager::Gate::Pass pass(context.gate);
  TraceWriter writer(TraceWriter::Purpose::Export);
  model::Request request = writer.add(*traced->trace, inputs());
  Exported exported(context, writer);
  Outputs results;
  for (const std::string &fetch : request.fetches)
    results.push_back(exported.graph.output(fetch));
  Saver(exported.graph)
      .exportFrozenGraph(exported.session, path, results, format);
}

void saveModel(const std::string &folder,
               const std::map<std::string, SavedSignature> &signatures,
               const NamedVariables &variables, const ObjectGraph &objects) {
  if (signatures.empty())
    throw Error(Code::InvalidArgument, "a SavedModel needs a signature");
  eager::Context &context =
      *Traced::of(signatures.begin()->second.function).trace->context;
  eager::Gate::Pass pass(context.gate);
  TraceWriter writer(TraceWriter::Purpose::Export);
  std::vector<model::Request> requests;
  for (const auto &[key, saved] : signatures) {
    const Traced &function = Traced::of(saved.function);
    requireResults(function);
    if (function.trace->context.get() != &context)
      throw Error(Code::InvalidArgument,
                  "the signatures belong to different sessions");
    requests.push_back(writer.add(*function.trace, function.inputs,
                                  model::asNodeName(key) + "/"));
  }
  std::map<std::string, std::string> nodes =
      keyVariables(writer, variables, context);
  Exported exported(context, writer);
  SaverOptions saved;
  for (const auto &[key, node] : nodes)
    saved.variables.emplace(key, exported.graph.output(node));
  SavedModelOptions options;
  if (!objects.empty())
    options.objectGraph = encodeObjectGraph(objects);
  for (auto [entry, request] : llvm::zip(signatures, requests))
    options.signatures[entry.first] =
        signatureOf(entry.second, request, exported.graph);
  Saver(exported.graph, std::move(saved))
      .exportSavedModel(exported.session, folder, options);
}

} // namespace kiln
