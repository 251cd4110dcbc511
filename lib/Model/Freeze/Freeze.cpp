#include "lib/Model/Freeze/Freeze.h"

#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Freeze/Values.h"
#include "lib/Model/Freeze/VariableFolder.h"
#include "lib/Model/Graph/GraphInterface.h"

#include "llvm/Support/Regex.h"

using namespace llvm;

namespace kiln::freeze {
using namespace model;
namespace {

class Freezer {
public:
  Freezer(const GraphModel &model, runtime::ResourceManager *live,
          Updates updates)
      : model(model), graph(model.nodes()), values(model, live),
        folder(graph.library()), updates(updates) {}

  FrozenGraph run(ArrayRef<std::string> names, ArrayRef<Port> outputs) {
    SmallVector<Port> initializers = findTableInitializers(model, outputs),
                      roots(outputs);
    append_range(roots, initializers);
    proto::GraphDef edited;
    *edited.mutable_node() =
        folder.foldGraph(graph, roots, values.initialAssignments());
    noteDroppedUpdates();
    copyNeededNodes(edited, roots);
    for (auto [name, port] : zip(names, outputs))
      frozen.outputs.push_back(nameOutput(name, port));
    addTableInitializer(initializers);
    for (proto::NodeDef &node : *frozen.graph.mutable_node())
      copyFunctionsOf(node);
    *frozen.graph.mutable_versions() = model.graphDef().versions();
    return std::move(frozen);
  }

private:
  void noteDroppedUpdates();
  void copyNeededNodes(proto::GraphDef &edited, ArrayRef<Port> roots);
  void makeConstant(proto::NodeDef &node, const Tensor &value);
  std::string nameOutput(const std::string &name, Port port);
  void addTableInitializer(ArrayRef<Port> initializers);
  void copyFunctionsOf(proto::NodeDef &node);

  const GraphModel &model;
  const Graph &graph;
  Values values;
  VariableFolder folder;
  Updates updates;
  FrozenGraph frozen;
  std::set<std::string> nodeNames, functionNames;
};

void Freezer::noteDroppedUpdates() {
  const Uses &uses = folder.uses();
  for (const auto &[variable, writer] : uses.written) {
    if (updates == Updates::Refuse && uses.read.contains(variable))
      throw Error(Code::FailedPrecondition,
                  writer + ": it updates variable '" + variable +
                      "', which the next run reads; keep the model's "
                      "checkpoint instead, or let tf-model freeze "
                      "--drop-updates make every run give what the first does");
    frozen.droppedUpdates.push_back(variable);
  }
}

void Freezer::copyNeededNodes(proto::GraphDef &edited, ArrayRef<Port> roots) {
  for (const Schedule::Step &step :
       Graph(edited, graph.library()).schedule(roots).steps) {
    proto::NodeDef &node = *frozen.graph.add_node() =
        std::move(*edited.mutable_node(step.node));
    nodeNames.insert(node.name());
    // It may name a node that is gone.
    node.mutable_attr()->erase("_class");
    node.clear_device();
    if (std::optional<std::string> path = values.assetOf(node.name())) {
      makeConstant(node, Tensor::of<std::string>({}, {*path}));
    } else if (isVariable(node)) {
      makeConstant(node, values.ofVariable(node));
      ++frozen.variableCount;
    }
  }
}

void Freezer::makeConstant(proto::NodeDef &node, const Tensor &value) {
  proto::TensorProto message = formats::toProto(value);
  // A quantised variable holds plain integers.
  if (auto *declared = findAttr(node, "dtype", proto::AttrValue::kType);
      declared && formats::findDType(declared->type()) == value.dtype())
    message.set_dtype(declared->type());
  node = formats::constantNode(node.name(), std::move(message));
  if (value.dtype() == DType::String && value.rank() == 0)
    if (const std::string &text = value.values<std::string>().front();
        values.isAsset(text) && !is_contained(frozen.assets, text))
      frozen.assets.push_back(text);
}

std::string Freezer::nameOutput(const std::string &name, Port port) {
  static const Regex kNodeName("^[A-Za-z0-9.][A-Za-z0-9_./-]*$");
  std::string tensor = graph.node(port.node).name();
  if (port.index)
    tensor += ":" + std::to_string(port.index);
  auto declared = std::ranges::find(model.outputs(), name, &TensorSpec::name);
  if (!model.chosenSignature().outputs.tensors.contains(name) ||
      !declared->dtype || !kNodeName.match(name) ||
      !nodeNames.insert(name).second)
    return tensor;
  proto::NodeDef &node = *frozen.graph.add_node();
  node.set_name(name);
  node.set_op("Identity");
  node.add_input(tensor);
  (*node.mutable_attr())["T"].set_type(
      dataTypeOf(graph, port).value_or(formats::toProto(*declared->dtype)));
  return name;
}

void Freezer::addTableInitializer(ArrayRef<Port> initializers) {
  frozen.hasTables = !initializers.empty();
  if (!frozen.hasTables || !nodeNames.insert(kTableInitializer).second)
    return;
  proto::NodeDef &node = *frozen.graph.add_node();
  node.set_name(kTableInitializer);
  node.set_op("NoOp");
  for (Port port : initializers)
    node.add_input("^" + graph.node(port.node).name());
}

void Freezer::copyFunctionsOf(proto::NodeDef &root) {
  for (SmallVector<proto::NodeDef *> pending{&root}; !pending.empty();) {
    proto::NodeDef &node = *pending.pop_back_val();
    SmallVector<std::string> names{node.op()};
    for (const proto::NameAttrList *function : functionAttributes(node))
      names.push_back(function->name());
    for (const std::string &name : names) {
      const proto::FunctionDef *function = folder.findFolded(name);
      if (!function)
        function = graph.library().find(name);
      if (!function || !functionNames.insert(name).second)
        continue;
      proto::FunctionDef &copy =
          *frozen.graph.mutable_library()->add_function() = *function;
      for (proto::NodeDef &inner : *copy.mutable_node_def()) {
        if (isVariable(inner))
          throw Error(
              Code::Unimplemented,
              describe(inner) +
                  ": a variable that a function names itself cannot be frozen");
        inner.clear_device();
        pending.push_back(&inner);
      }
    }
  }
}

} // namespace

FrozenGraph freeze(const GraphModel &model, ArrayRef<std::string> outputs,
                   runtime::ResourceManager *live, Updates updates) {
  auto ports = map_to_vector(
      outputs, [&](const std::string &name) { return model.findOutput(name); });
  try {
    return Freezer(model, live, updates).run(outputs, ports);
  } catch (const Error &error) {
    throw formats::locate("cannot freeze " + model.source().path, error);
  }
}

} // namespace kiln::freeze
