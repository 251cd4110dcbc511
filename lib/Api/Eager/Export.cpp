// Writes traced functions as files.

#include "kiln/SavedModel.h"
#include "kiln/Saver.h"
#include "lib/Api/Eager/TraceGraph.h"
#include "lib/Api/Eager/Traced.h"
#include "lib/Compiler/Inspector.h"
#include "lib/Model/Formats/ModelWriter.h"
#include "lib/Model/Graph/SavedObjects.h"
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
    keyed.insert(nodes[key] = writer.addHandle(variable.handle()));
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

eager::Context &
contextOf(const std::map<std::string, SavedSignature> &signatures,
          const NamedVariables &variables,
          const std::optional<ObjectDescription> &description) {
  if (!signatures.empty())
    return *Traced::of(signatures.begin()->second.function).trace->context;
  if (!description->functions.empty())
    return *Traced::of(description->functions.begin()->second).trace->context;
  const eager::Node *node =
      variables.empty() ? nullptr
                        : eager::nodeOf(variables.begin()->second.handle());
  return node ? *node->context
              : *eager::Context::of(EagerSession::getDefault());
}

/// Adds the functions to `writer` and `library`, and binds them to their
/// variables.
proto::SavedObjectGraph
describe(const ObjectDescription &description, const NamedVariables &variables,
         const ObjectGraph &objects, const eager::Context &context,
         TraceWriter &writer,
         std::map<const Traced *, TraceWriter::Added> &library) {
  proto::SavedObjectGraph described = model::objectsFromJson(description.json);
  llvm::DenseMap<eager::TensorId, int> numbers;
  for (auto [number, object] : llvm::enumerate(objects))
    if (variables.contains(object.key))
      numbers[eager::idOf(variables.at(object.key).handle())] =
          static_cast<int>(number);
  for (const auto &[name, function] : description.functions) {
    const Traced &traced = Traced::of(function);
    if (traced.trace->context.get() != &context)
      throw Error(Code::InvalidArgument,
                  "the functions belong to different sessions");
    TraceWriter::Added added = library[&traced] =
        writer.addToLibrary(*traced.trace, name);
    for (const Output &handle : added.resources) {
      // This refuses what is not a variable.
      writer.addHandle(handle);
      if (!numbers.contains(eager::idOf(handle)))
        throw Error(Code::InvalidArgument, "'" + name + "' uses '" +
                                               handle.name() +
                                               "', which no object holds");
      (*described.mutable_concrete_functions())[name].add_bound_inputs(
          numbers.at(eager::idOf(handle)));
    }
  }
  return described;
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

std::string ConcreteFunction::toGraphDef() const {
  eager::Gate::Pass pass(traced->trace->context->gate);
  TraceWriter writer(TraceWriter::Purpose::Run);
  writer.add(*traced->trace, inputs());
  return formats::encodeProto(writer.graph(), formats::Encoding::Binary);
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
               const NamedVariables &variables, const ObjectGraph &objects,
               const std::optional<ObjectDescription> &description) {
  if (signatures.empty() && !description)
    throw Error(Code::InvalidArgument, "a SavedModel needs a signature");
  eager::Context &context = contextOf(signatures, variables, description);
  eager::Gate::Pass pass(context.gate);
  TraceWriter writer(TraceWriter::Purpose::Export);
  std::map<const Traced *, TraceWriter::Added> library;
  proto::SavedObjectGraph described;
  if (description)
    described =
        describe(*description, variables, objects, context, writer, library);
  std::vector<model::Request> requests;
  for (const auto &[key, saved] : signatures) {
    const Traced &function = Traced::of(saved.function);
    requireResults(function);
    if (function.trace->context.get() != &context)
      throw Error(Code::InvalidArgument,
                  "the signatures belong to different sessions");
    std::string scope = model::asNodeName(key) + "/";
    requests.push_back(
        library.contains(&function)
            ? writer.addCall(*function.trace, library.at(&function),
                             function.inputs, scope)
            : writer.add(*function.trace, function.inputs, scope));
  }
  std::map<std::string, std::string> nodes =
      keyVariables(writer, variables, context);
  Exported exported(context, writer);
  SaverOptions saved;
  for (const auto &[key, node] : nodes)
    saved.variables.emplace(key, exported.graph.output(node));
  SavedModelOptions options;
  options.savedObjects = described.SerializeAsString();
  if (!objects.empty())
    options.objectGraph = encodeObjectGraph(objects);
  for (auto [entry, request] : llvm::zip(signatures, requests))
    options.signatures[entry.first] =
        signatureOf(entry.second, request, exported.graph);
  Saver(exported.graph, std::move(saved))
      .exportSavedModel(exported.session, folder, options);
}

} // namespace kiln
