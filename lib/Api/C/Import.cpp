#include "lib/Api/C/Buffer.h"
#include "lib/Api/C/Graph.h"
#include "lib/Model/Graph/NodeCheck.h"
#include "tensorflow/c/c_api_experimental.h"

using namespace kiln;
using namespace kiln::c;
using model::Port;

/// A node of the GraphDef, and one of its outputs or `Port::kControl`.
using Named = std::pair<std::string, int>;

struct TF_ImportGraphDefOptions {
  std::string prefix, device;
  bool uniquifiesNames = false, uniquifiesPrefix = false;
  std::map<Named, TF_Output> replacements;
  std::vector<TF_Operation *> predecessors;
  std::vector<Named> outputs;
  std::vector<std::string> ops;
};

struct TF_ImportGraphDefResults {
  std::vector<TF_Output> outputs;
  std::vector<TF_Operation *> ops;
  /// The replacements for tensors that the GraphDef lacks.
  std::deque<std::string> missingText;
  std::vector<const char *> missingNodes;
  std::vector<int> missingIndices;
};

namespace {

class Importer {
public:
  Importer(TF_Graph &target, proto::GraphDef given,
           const TF_ImportGraphDefOptions &options)
      : target(target), options(options), imported(std::move(given)),
        library(imported.library()), nodes(imported, library) {
    for (proto::NodeDef &node : *imported.mutable_node())
      if (const proto::OpDef *schema = findSchema(node.op()))
        addTypeDefaults(*schema, node);
      else if (std::optional<proto::OpDef> signature =
                   library.find(node.op())
                       ? std::nullopt
                       : target.state.signatureOf(node.op())) {
        proto::FunctionDef &function = *present.add_function();
        *function.mutable_signature() = std::move(*signature);
        library.add(function);
      }
  }

  TF_ImportGraphDefResults run() {
    for (const proto::NodeDef &node : imported.node())
      model::atNode(node, [&] { check(node); });
    checkForCycles();
    checkRequests();
    graph::GraftOptions grafting = translateOptions();
    for (proto::NodeDef &node : *imported.mutable_node())
      if (node.device().empty())
        node.set_device(options.device);

    ImportedNodes added = target.state.add(std::move(imported), grafting);
    target.catchUp();
    auto wrapped = [&](const std::string &name) {
      return target.byName.at(added.at(name).name());
    };
    for (const Named &output : options.outputs)
      results.outputs.push_back(
          options.replacements.contains(output)
              ? options.replacements.at(output)
              : TF_Output{wrapped(output.first), output.second});
    llvm::append_range(results.ops, llvm::map_range(options.ops, wrapped));
    return std::move(results);
  }

private:
  std::string choosePrefix() const {
    std::string prefix = llvm::StringRef(options.prefix).rtrim('/').str();
    if (!prefix.empty() && options.uniquifiesPrefix)
      return target.state.freeScope(prefix);
    if (!options.uniquifiesNames)
      for (const proto::NodeDef &node : imported.node())
        if (std::string name =
                prefix.empty() ? node.name() : prefix + "/" + node.name();
            prefix.empty() ? target.state.freeScope(name) != name
                           : target.byName.contains(name))
          refuse("the name '" + name + "' is in use");
    return prefix;
  }

  /// One of TensorFlow's ops that is lacking here fails only the runs that need
  /// it.
  void check(const proto::NodeDef &node) const {
    const proto::FunctionDef *callee = library.find(node.op());
    const proto::OpDef *schema =
        callee ? &callee->signature() : findSchema(node.op());
    if (!schema && !isLacking(node.op()))
      throw unknownOp(node.op());
    if (!schema)
      return;
    for (const proto::OpDef::AttrDef &attr : schema->attr())
      if (!findValue(schema, node, attr.name()))
        refuse("requires attribute '" + attr.name() + "'");
    std::vector<Port> inputs;
    for (const std::string &input : node.input())
      if (Port port = nodes.get(input); !port.isControl())
        inputs.push_back(port);
    model::checkInputCount(node, inputs.size(), library);
    for (auto [port, wanted] :
         llvm::zip(inputs, typesOf(*schema, node, schema->input_arg())))
      if (proto::DataType given = typeOf(port); given && given != wanted)
        refuse("it takes " + proto::DataType_Name(wanted) + ", but '" +
               nodes.node(port.node).name() + "' gives " +
               proto::DataType_Name(given));
  }

  /// DT_INVALID if that is unknown.
  proto::DataType typeOf(Port port) const {
    model::DataTypes types =
        nodes.outputTypes(port.node).value_or(model::DataTypes());
    return port.index < types.size() ? types[port.index] : proto::DT_INVALID;
  }

  void checkForCycles() const {
    std::vector<Port> all;
    all.reserve(nodes.size());
    for (int number = 0; number < nodes.size(); ++number)
      all.push_back({number, Port::kControl});
    if (std::optional<int> member = nodes.schedule(all).cycle)
      refuse(model::describe(nodes.node(*member)) + ": it depends on itself");
  }

  bool has(const Named &tensor) const {
    std::optional<Port> node = nodes.find("^" + tensor.first);
    if (!node || tensor.second == Port::kControl)
      return node.has_value();
    std::optional<model::DataTypes> types = nodes.outputTypes(node->node);
    return tensor.second >= 0 && tensor.second < (types ? types->size() : 1);
  }

  void checkRequests() const {
    for (const Named &output : options.outputs)
      if (!has(output) && !options.replacements.contains(output))
        refuse("the GraphDef has no tensor '" + output.first + ":" +
               std::to_string(output.second) + "' to return");
    for (const std::string &op : options.ops)
      if (!has({op, Port::kControl}))
        refuse("the GraphDef has no node '" + op + "' to return");
  }

  graph::GraftOptions translateOptions() {
    graph::GraftOptions grafting{{choosePrefix()}};
    grafting.namesStrictly = true;
    grafting.admitsUnknownOps = true;
    for (const auto &[tensor, replacement] : options.replacements) {
      const Operation &op = target.own(replacement.oper).op;
      if ((tensor.second == Port::kControl) !=
          (replacement.index == Port::kControl))
        refuse("'" + tensor.first +
               "' and its replacement must both be tensors, or both be control "
               "inputs");
      if (!has(tensor)) {
        results.missingNodes.push_back(
            results.missingText.emplace_back(tensor.first).c_str());
        results.missingIndices.push_back(tensor.second);
      } else if (tensor.second == Port::kControl) {
        grafting.controlMap.emplace(tensor.first, op);
      } else {
        grafting.inputMap.emplace(tensor.first + ":" +
                                      std::to_string(tensor.second),
                                  target.own(replacement));
      }
    }
    for (const TF_Operation *predecessor : options.predecessors)
      grafting.predecessors.push_back(target.own(predecessor).op);
    return grafting;
  }

  TF_Graph &target;
  const TF_ImportGraphDefOptions &options;
  proto::GraphDef imported;
  /// The signatures of the target's functions that are called.
  proto::FunctionDefLibrary present;
  model::Library library;
  const model::Graph nodes;
  TF_ImportGraphDefResults results;
};

TF_ImportGraphDefResults importInto(TF_Graph *graph, const TF_Buffer *bytes,
                                    const TF_ImportGraphDefOptions *options) {
  auto imported = parse<proto::GraphDef>(bytes);
  TF_ImportGraphDefOptions defaults;
  std::lock_guard lock(graph->mutex);
  return Importer(*graph, std::move(imported), options ? *options : defaults)
      .run();
}

} // namespace

void c::importGraph(TF_Graph &graph, proto::GraphDef imported) {
  TF_ImportGraphDefOptions defaults;
  Importer(graph, std::move(imported), defaults).run();
}

TF_ImportGraphDefOptions *TF_NewImportGraphDefOptions() {
  return new TF_ImportGraphDefOptions;
}

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions *options) {
  delete options;
}

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions *options,
                                       const char *prefix) {
  options->prefix = prefix;
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions *options,
                                              const char *device) {
  options->device = device;
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions *options,
                                              unsigned char enabled) {
  options->uniquifiesNames = enabled;
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(
    TF_ImportGraphDefOptions *options, unsigned char enabled) {
  options->uniquifiesPrefix = enabled;
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions *options,
                                             const char *node, int index,
                                             TF_Output replacement) {
  options->replacements[{node, index}] = replacement;
}

void TF_ImportGraphDefOptionsRemapControlDependency(
    TF_ImportGraphDefOptions *options, const char *node,
    TF_Operation *replacement) {
  options->replacements[{node, Port::kControl}] = {replacement, Port::kControl};
}

void TF_ImportGraphDefOptionsAddControlDependency(
    TF_ImportGraphDefOptions *options, TF_Operation *predecessor) {
  options->predecessors.push_back(predecessor);
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions *options,
                                             const char *node, int index) {
  options->outputs.emplace_back(node, index);
}

void TF_ImportGraphDefOptionsAddReturnOperation(
    TF_ImportGraphDefOptions *options, const char *node) {
  options->ops.emplace_back(node);
}

int TF_ImportGraphDefOptionsNumReturnOutputs(
    const TF_ImportGraphDefOptions *options) {
  return options->outputs.size();
}

int TF_ImportGraphDefOptionsNumReturnOperations(
    const TF_ImportGraphDefOptions *options) {
  return options->ops.size();
}

void TF_ImportGraphDefOptionsSetValidateColocationConstraints(
    TF_ImportGraphDefOptions *, unsigned char) {}

void TF_GraphImportGraphDef(TF_Graph *graph, const TF_Buffer *proto,
                            const TF_ImportGraphDefOptions *options,
                            TF_Status *status) {
  guard(status, [&] { importInto(graph, proto, options); });
}

void TF_GraphImportGraphDefWithReturnOutputs(
    TF_Graph *graph, const TF_Buffer *proto,
    const TF_ImportGraphDefOptions *options, TF_Output *outputs, int count,
    TF_Status *status) {
  guard(status, [&] {
    if (count != std::ssize(options->outputs) || (count && !outputs))
      refuse("there must be room for exactly the " +
             std::to_string(options->outputs.size()) +
             " outputs that the options name");
    copyOut(importInto(graph, proto, options).outputs, outputs, count);
  });
}

TF_ImportGraphDefResults *
TF_GraphImportGraphDefWithResults(TF_Graph *graph, const TF_Buffer *proto,
                                  const TF_ImportGraphDefOptions *options,
                                  TF_Status *status) {
  return guard(status, [&] {
    return new TF_ImportGraphDefResults(importInto(graph, proto, options));
  });
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults *results,
                                           int *count, TF_Output **outputs) {
  *count = results->outputs.size();
  *outputs = results->outputs.data();
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults *results,
                                              int *count, TF_Operation ***ops) {
  *count = results->ops.size();
  *ops = results->ops.data();
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(
    TF_ImportGraphDefResults *results, int *count, const char ***nodes,
    int **indices) {
  *count = results->missingNodes.size();
  *nodes = results->missingNodes.data();
  *indices = results->missingIndices.data();
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults *results) {
  delete results;
}
