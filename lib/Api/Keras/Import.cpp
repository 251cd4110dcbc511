#include "lib/Api/Keras/Import.h"

#include "lib/Api/Graph/Calls.h"
#include "lib/Api/Graph/MetaGraph.h"
#include "lib/Api/Graph/State.h"
#include "lib/Api/Keras/Call.h"
#include "lib/Api/Keras/Network.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/RawTensor.h"
#include "lib/Model/Graph/NameTable.h"

#include "llvm/Support/SaveAndRestore.h"

namespace kiln::keras {
namespace {

/// Builds a network as a graph, whose nodes are named after their layers.
class GraphRun : public Run {
public:
  GraphRun(Graph &graph, const Network &network)
      : Run(graph, network.version()), graph(graph), network(network) {}

  void build() {
    Ops ops(graph);
    std::vector<Value> inputs;
    for (const TensorSpec &spec : network.inputs()) {
      Output input = ops.withName(model::asNodeName(spec.name))
                         .Placeholder(*spec.dtype, {.shape = *spec.shape});
      signature.inputs.emplace(spec.name, input);
      inputs.emplace_back(input);
    }
    for (auto [layer, weight] : network.model().allWeights())
      add(weight->name, weight->value, weight->isTrainable);
    results = apply(network.model(), {inputs}, {}, false).tensors();
    for (auto [name, result] :
         llvm::zip(network.outputNames(results.size()), results))
      signature.outputs.emplace(
          name, ops.withName(model::asNodeName(name)).Identity(result));
  }

  Variable variableOf(const Weight &weight) override {
    return variables.at(weight.name);
  }

  Variable stateOf(const Layer &layer, size_t number, DType dtype,
                   const Shape &shape) override {
    auto [entry, isNew] = states.try_emplace(
        {&layer, number}, "state_" + std::to_string(states.size()));
    if (isNew) {
      formats::expectFitsInMemory(elementCount(shape), sizeOf(dtype));
      add(entry->second, Tensor(dtype, shape), false);
    }
    return variables.at(entry->second);
  }

  Outputs asOneCall(const Output &anchor,
                    const std::function<Outputs()> &body) override {
    return graph::addCall(anchor, "steps", body);
  }

  Signature signature;
  Outputs results;
  std::map<std::string, Variable> variables;
  std::map<std::string, Tensor> values;
  /// What each application of the model's own layers gave.
  std::vector<std::pair<const Layer *, Outputs>> applied;

private:
  void add(const std::string &name, const Tensor &value, bool isTrainable) {
    Graph::Scope top(graph, "");
    Output handle = Ops(graph).withName(name).VarHandleOp(
        value.dtype(), value.shape(), {.shared_name = name});
    variables.emplace(name, Variable::ofHandle(handle, {}, isTrainable));
    values.emplace(name, value);
  }

  Value around(const Layer &layer, llvm::function_ref<Value()> call) override {
    llvm::SaveAndRestore deeper(depth, depth + 1);
    llvm::SaveAndRestore inner(
        prefix, depth == 1 ? "" : prefix + model::asNodeName(layer.name) + "/");
    Graph::Scope scope(graph, prefix);
    Value result = call();
    if (depth == 2)
      applied.emplace_back(&layer, result.tensors());
    return result;
  }

  Graph &graph;
  const Network &network;
  std::map<std::pair<const Layer *, size_t>, std::string> states;
  std::string prefix;
  int depth = 0;
};

int64_t parametersOf(const Layer &layer) {
  int64_t count = 0;
  for (auto [holder, weight] : layer.allWeights())
    count += weight->value.size();
  return count;
}

TensorSpec specOf(std::string name, const Output &tensor) {
  return {std::move(name), tensor.dtype(), tensor.shape().sizes()};
}

formats::ModelFile toSavedModel(const Network &network, Graph &graph,
                                GraphRun &run) {
  const std::string &path = network.path;
  SaverOptions saver;
  std::map<std::string, Collection> collections;
  for (const auto &[name, variable] : run.variables) {
    saver.variables.emplace(name, variable.handle());
    collections["variables"].variables.push_back(variable);
    if (variable.trainable())
      collections["trainable_variables"].variables.push_back(variable);
  }
  proto::SavedModel saved;
  saved.set_saved_model_schema_version(1);
  proto::MetaGraphDef &meta = *saved.add_meta_graphs() =
      graph::withSaver(graph::State::of(graph).snapshot(), saver);
  graph::addCollections(meta, collections);
  graph::describeInterface(
      meta, {.signatures = {{"serving_default", run.signature}}});
  return {.path = path,
          .content = std::move(saved),
          .weights = formats::Checkpoint(path, std::move(run.values))};
}

Summary toSummary(const Network &network, Graph &, GraphRun &run) {
  Summary summary{network.version().first, parametersOf(network.model()),
                  network.inputs()};
  for (auto [name, result] :
       llvm::zip(network.outputNames(run.results.size()), run.results))
    summary.outputs.push_back(specOf(name, result));
  for (const auto &[layer, results] : run.applied) {
    summary.layers.push_back(
        {layer->name, layer->className, parametersOf(*layer), {}});
    for (const Output &result : results)
      summary.layers.back().results.push_back(specOf("", result));
  }
  return summary;
}

/// Builds the model's graph, and gives what `use` makes of it.
auto withGraph(const std::string &path, const std::string &weights, auto use) {
  Network network(path, weights);
  Graph graph;
  GraphRun run(graph, network);
  try {
    run.build();
    return use(network, graph, run);
  } catch (const Error &error) {
    throw formats::locate(path, error);
  }
}

} // namespace

formats::ModelFile import(const std::string &path, const std::string &weights) {
  return withGraph(path, weights, toSavedModel);
}

Summary summarize(const std::string &path, const std::string &weights) {
  return withGraph(path, weights, toSummary);
}

} // namespace kiln::keras
