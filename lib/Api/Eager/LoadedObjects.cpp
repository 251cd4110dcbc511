#include "lib/Api/Eager/LoadedObjects.h"

#include "kiln/ObjectGraph.h"
#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Eager/Traced.h"
#include "lib/Api/Graph/NodeAttributes.h"
#include "lib/Execution/HostCalls/LookupTable.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Formats/proto/objects.pb.h"

#include "llvm/ADT/ScopeExit.h"

namespace kiln::eager {
namespace {

using Object = proto::SavedObjectGraph::Object;

/// In the order in which a function takes them.
void addSpecs(const proto::StructuredValue &value,
              std::vector<TensorSpec> &specs) {
  if (const auto &spec = value.tensor_spec_value();
      value.has_tensor_spec_value())
    specs.push_back({spec.name(), formats::findDType(spec.dtype()),
                     formats::toShape(spec.shape())});
  specs.resize(
      specs.size() +
      std::clamp(value.type_spec_value().num_flat_components(), 0, 1 << 16));
  for (const auto *items : {&value.list_value(), &value.tuple_value()})
    for (const auto &item : items->values())
      addSpecs(item, specs);
  const auto &fields = value.dict_value().fields();
  for (const auto &[key, item] : std::map<std::string, proto::StructuredValue>(
           fields.begin(), fields.end()))
    addSpecs(item, specs);
  for (const auto &pair : value.named_tuple_value().values())
    addSpecs(pair.value(), specs);
}

std::string textOf(const proto::NodeDef &node, const char *name) {
  const auto *value = model::findAttr(node, name, proto::AttrValue::kS);
  return value ? value->s() : "";
}

} // namespace

LoadedObjects::LoadedObjects(std::shared_ptr<Context> context,
                             std::shared_ptr<const model::GraphModel> model,
                             std::shared_ptr<runtime::ResourceManager> state)
    : context(std::move(context)), model(std::move(model)),
      state(std::move(state)) {}

void LoadedObjects::readObjects() {
  const proto::MetaGraphDef *meta = model->metaGraph();
  described = meta ? model::savedObjectsOf(*meta) : proto::SavedObjectGraph();
  std::map<std::string, const proto::NodeDef *> byVariable;
  const model::Graph &graph = model->nodes();
  for (const proto::NodeDef &node : model->graphDef().node()) {
    if (model::isVariable(node))
      byVariable.emplace(model::describeVariable(node).spec.name, &node);
    // A call from the graph shows which node stands for each table.
    const auto *callee =
        tf::plainFormOf(node.op()) == "PartitionedCall"
            ? model::findAttr(node, "f", proto::AttrValue::kFunc)
            : nullptr;
    if (!callee ||
        !described->concrete_functions().count(callee->func().name()))
      continue;
    auto data =
        llvm::make_filter_range(node.input(), [](llvm::StringRef input) {
          return !input.starts_with('^');
        });
    for (auto [object, input] :
         llvm::zip(llvm::reverse(described->concrete_functions()
                                     .at(callee->func().name())
                                     .bound_inputs()),
                   llvm::reverse(data)))
      if (objectAt(object).has_resource())
        nodes[object] = &graph.node(graph.get(input).node);
  }
  if (meta && meta->collection_def().count("trainable_variables"))
    for (const std::string &bytes :
         meta->collection_def().at("trainable_variables").bytes_list().value())
      if (proto::VariableDef entry; entry.ParseFromString(bytes))
        if (const proto::NodeDef &node =
                graph.node(graph.get(entry.variable_name()).node);
            model::isVariable(node))
          labels[model::describeVariable(node).spec.name].set_trainable(true);
  if (!described->nodes_size() || model->variables().empty())
    return;

  // The checkpoint numbers the objects alike, and has their keys.
  proto::TrackableObjectGraph stored;
  stored.ParseFromString(formats::Checkpoint(model->weights().prefix())
                             .read(kObjectGraphKey)
                             .values<std::string>()
                             .front());
  std::map<std::string, std::string> names;
  for (const model::SavedVariable &saved : model->variables())
    names[saved.key] = saved.spec.name;
  for (auto [number, object] : llvm::enumerate(stored.nodes()))
    for (const auto &attribute : object.attributes())
      if (const std::string &name = names[attribute.checkpoint_key()];
          byVariable.contains(name) &&
          std::cmp_less(number, described->nodes_size())) {
        nodes[static_cast<int>(number)] = byVariable[name];
        labels[name] = objectAt(static_cast<int>(number)).variable();
      }
}

const proto::SavedObjectGraph &LoadedObjects::objects() {
  std::lock_guard lock(mutex);
  if (!described) {
    llvm::scope_exit forget([&] { described.reset(); });
    readObjects();
    forget.release();
  }
  return *described;
}

const Object &LoadedObjects::objectAt(int number) {
  if (number < 0 || number >= objects().nodes_size())
    throw Error(Code::NotFound,
                "the model has no object " + std::to_string(number));
  return objects().nodes(number);
}

Output LoadedObjects::handleOf(const proto::NodeDef &node) {
  std::lock_guard lock(mutex);
  objects();
  bool isVariable = model::isVariable(node);
  std::string shared = textOf(node, "shared_name");
  std::string name =
      isVariable ? model::describeVariable(node).spec.name
                 : runtime::resourceName(textOf(node, "container"),
                                         shared.empty() ? node.name() : shared);
  if (handles.contains(name))
    return handles.at(name);

  static std::atomic<uint64_t> count = 0;
  std::string alias = "loaded" + std::to_string(count++) + "/" + node.name();
  const Object::Variable &label = labels[name];
  RecorderScope eagerly(nullptr);
  Gate::Pass pass(context->gate);
  runtime::ResourceManager &resources = *context->executor().runner.resources();
  OperationBuilder builder = context->opBuilder(
      isVariable ? "VarHandleOp" : tf::resourceFormOf(node.op()).str(),
      label.name().empty() ? node.name() : label.name());
  for (auto &[key, value] : graph::attributesOf(node))
    builder.setAttr(key, std::move(value));
  builder.setAttr("container", std::string())
      .setAttr("shared_name", alias)
      .setAttr(kOwnedAttr, true);
  if (isVariable) {
    const auto *own = model::findAttr(node, "_trainable", proto::AttrValue::kB);
    builder.setAttr("_trainable", label.trainable() || (own && own->b()));
    resources.lookupOrCreate<runtime::Variable>(
        runtime::resourceName("", alias),
        [&] { return state->variable(name); });
  } else if (auto table = state->find<host::LookupTable>(name)) {
    resources.lookupOrCreate<host::LookupTable>(
        runtime::resourceName("", alias), [&] { return table; });
  } else {
    throw Error(Code::Unimplemented,
                "the table '" + name + "' has not been created");
  }
  return handles.emplace(name, builder.build().output(0)).first->second;
}

const NamedVariables &LoadedObjects::variables() {
  std::lock_guard lock(mutex);
  if (byKey)
    return *byKey;
  std::multimap<std::string, std::string> keys;
  for (const model::SavedVariable &saved : model->variables())
    keys.emplace(saved.spec.name,
                 saved.slice.empty() ? saved.key : saved.spec.name);
  NamedVariables found;
  for (const proto::NodeDef &node : model->graphDef().node())
    if (model::isVariable(node))
      if (auto key = keys.find(model::describeVariable(node).spec.name);
          key != keys.end())
        found.emplace(key->second, Variable::ofHandle(handleOf(node)));
  return byKey.emplace(std::move(found));
}

Output LoadedObjects::tensorAt(int number) {
  std::lock_guard lock(mutex);
  const Object &object = objectAt(number);
  const model::Graph &graph = model->nodes();
  RecorderScope eagerly(nullptr);
  if (object.has_constant())
    return lifter()
        .evaluate(graph, graph.get(object.constant().operation()), {})
        .front();
  if (const auto &assets = model->metaGraph()->asset_file_def();
      object.has_asset())
    for (const auto &[tensor, path] : model->assetFeeds())
      if (int index = object.asset().asset_file_def_index();
          index >= 0 && index < assets.size() &&
          assets[index].tensor_info().name() == tensor)
        return Ops(*context).Const(path);
  if (!nodes.contains(number))
    throw Error(Code::Unimplemented,
                "object " + std::to_string(number) +
                    " of the model is of a kind that cannot be restored");
  return lifter().evaluate(graph, graph.get(nodes[number]->name()), {}).front();
}

Lifter LoadedObjects::lifter() {
  Lifter made(*context, model->nodes().library());
  made.handleOf = std::bind_front(&LoadedObjects::handleOf, this);
  made.gradientNamed = std::bind_front(&LoadedObjects::gradientNamed, this);
  return made;
}

/// TensorFlow's function leaves out the gradients that are None.
GradientFunction LoadedObjects::gradientNamed(const std::string &type,
                                              const Lifter::Lookup &lookup) {
  for (const auto &entry : model->graphDef().library().registered_gradients()) {
    auto found = objects().concrete_functions().find(entry.gradient_func());
    if (entry.registered_op_type() != type ||
        found == objects().concrete_functions().end())
      continue;
    Outputs captures;
    for (int object : found->second.bound_inputs())
      captures.push_back(objectAt(object).has_captured_tensor()
                             ? lookup(objectAt(object).captured_tensor().name())
                             : tensorAt(object));
    return [this, captures, &name = found->first,
            &layout = found->second.output_signature()](Outputs arguments) {
      llvm::append_range(arguments, captures);
      Outputs results = lifter().call(name, arguments);
      Gradients gradients;
      auto next = results.begin();
      for (const auto *items : {&layout.list_value(), &layout.tuple_value()})
        for (const auto &item : items->values())
          gradients.push_back(item.has_none_value() || next == results.end()
                                  ? std::nullopt
                                  : std::optional(*next++));
      return gradients;
    };
  }
  return nullptr;
}

ConcreteFunction LoadedObjects::trace(const std::string &name) {
  std::lock_guard lock(mutex);
  if (traces.contains(name))
    return traces.at(name);
  auto found = objects().concrete_functions().find(name);
  if (found == objects().concrete_functions().end())
    throw Error(Code::NotFound, "the model has no trace named '" + name + "'");
  Outputs captures;
  for (int object : found->second.bound_inputs())
    captures.push_back(tensorAt(object));
  std::vector<TensorSpec> specs;
  addSpecs(found->second.canonicalized_input_signature(), specs);
  for (auto [spec, argument] : llvm::zip(
           specs, model->nodes().library().get(name).signature().input_arg())) {
    spec.name = argument.name();
    spec.dtype = formats::toDType(argument.type());
  }
  if (!llvm::all_of(specs, [](const TensorSpec &spec) { return spec.dtype; }))
    throw Error(Code::DataLoss, "'" + name + "' does not fit its description");
  return traces
      .emplace(name, Traced::record(context, name, specs,
                                    [&](Outputs arguments) {
                                      llvm::append_range(arguments, captures);
                                      return lifter().call(name, arguments);
                                    }))
      .first->second;
}

ConcreteFunction LoadedObjects::signatureOf(const model::GraphModel &entered) {
  std::lock_guard lock(mutex);
  const model::Graph &graph = entered.nodes();
  auto portOf = [&](const model::SignatureSide &side, const std::string &key) {
    return graph.get(side.tensors.contains(key) ? side.tensors.at(key) : key);
  };
  for (const TensorSpec &input : entered.inputs())
    if (!input.dtype)
      throw Error(Code::Unimplemented,
                  "input '" + input.name + "' is a handle");
  return Traced::record(
      context, "signature", entered.inputs(), [&](const Outputs &given) {
        std::map<model::Port, Output> fed;
        for (auto [input, argument] : llvm::zip(entered.inputs(), given))
          fed.emplace(portOf(entered.chosenSignature().inputs, input.name),
                      argument);
        for (const auto &[tensor, path] : entered.assetFeeds())
          fed.emplace(graph.get(tensor), Ops(*context).Const(path));
        std::vector<model::Port> roots;
        for (const TensorSpec &output : entered.outputs())
          roots.push_back(entered.findOutput(output.name));
        Outputs results = lifter().evaluate(graph, roots, std::move(fed));
        llvm::transform(results, results.begin(), contentsOf);
        return results;
      });
}

} // namespace kiln::eager
