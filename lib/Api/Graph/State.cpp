#include "lib/Api/Graph/State.h"

#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Graph/Calls.h"
#include "lib/Api/Graph/NodeAttributes.h"
#include "lib/Api/Graph/OperationImpl.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/Names.h"
#include "lib/Model/Graph/NodeCheck.h"

#include "llvm/ADT/ScopeExit.h"

namespace kiln::graph {
namespace {

struct Node final : Operation::Impl {
  Node(const proto::NodeDef &node, Results results, std::weak_ptr<State> owner)
      : nodeName(node.name()), op(node.op()), asked(node.device()),
        yields(std::move(results)), owner(std::move(owner)) {
    if (op == "Placeholder")
      if (const auto *shape =
              model::findAttr(node, "shape", proto::AttrValue::kShape))
        declared = formats::toShape(shape->shape());
  }

  const std::string &name() const override { return nodeName; }
  const std::string &type() const override { return op; }
  const Results &results() const override { return yields; }
  std::string device(int) const override { return asked; }
  ExecutionEnvironment &environment() const override { return *graph(); }

  PartialShape shape(int index) const override {
    if (!formats::findDType(yields.types[index]))
      return {};
    if (op == "Placeholder")
      return declared ? PartialShape(*declared) : PartialShape::unknownRank();
    return graph()->shapeOf(nodeName, index);
  }

  std::shared_ptr<State> graph() const {
    if (std::shared_ptr<State> state = owner.lock())
      return state;
    throw Error(Code::FailedPrecondition,
                "the graph of '" + nodeName + "' has gone");
  }

  std::string nodeName, op, asked;
  Results yields;
  std::optional<Shape> declared;
  std::weak_ptr<State> owner;
};

thread_local const Graph::Scope *innermostScope = nullptr;

/// TensorFlow takes all handles without a shared name for one variable.
void nameVariable(proto::NodeDef &node) {
  if (node.op() == "VarHandleOp" && !node.attr().count("shared_name"))
    (*node.mutable_attr())["shared_name"].set_s(node.name());
}

} // namespace

State::State() : library(definition.library()) {
  definition.mutable_versions()->set_producer(model::kProducer);
}

void State::checkOwner(const Operation &op) const {
  const auto *node = dynamic_cast<const Node *>(&op.impl());
  if (!node || node->owner.lock().get() != this)
    throw Error(Code::InvalidArgument,
                "'" + op.name() + "' is not part of this graph");
}

Operation State::describe(const proto::NodeDef &node,
                          const model::Library &functions) {
  return Operation(model::atNode(node, [&] {
    return std::make_shared<Node>(node, Results(node, functions),
                                  weak_from_this());
  }));
}

void State::append(proto::NodeDef node, const Operation &op) {
  names.insert(op.name());
  numbers[op.name()] = nodes.size();
  nodes.push_back(op);
  *definition.add_node() = std::move(node);
}

Operation State::build(const OperationSpec &spec) {
  if (const eager::Trace *trace = eager::thisThread().trace;
      trace && trace->graph() == this)
    return trace->context->build(spec);
  const Graph::Scope *scope = innermostScope;
  while (scope && scope->graph != this)
    scope = scope->outer;
  // As in TensorFlow, a name that ends in a slash is in no scope.
  std::string name = spec.name.ends_with('/')
                         ? spec.name.substr(0, spec.name.size() - 1)
                     : scope ? scope->prefix + spec.name
                             : spec.name;
  std::vector<Operation> predecessors = spec.controlInputs;
  if (scope)
    llvm::append_range(predecessors, scope->predecessors);
  model::checkNodeName(name);
  std::lock_guard lock(mutex);
  proto::NodeDef node;
  node.set_name(names.freeName(name));
  node.set_op(spec.type);
  node.set_device(spec.device);
  model::atNode(node, [&] {
    model::DataTypes types;
    for (const std::vector<Output> &list : spec.inputs)
      for (const Output &input : list) {
        checkOwner(input.operation());
        node.add_input(inputName(input));
        types.push_back(dataTypeOf(input));
      }
    for (const Operation &predecessor : predecessors) {
      checkOwner(predecessor);
      node.add_input("^" + predecessor.name());
    }
    setAttributes(node, spec);
    nameVariable(node);
    model::checkNode(node, types, library);
  });
  Operation op = describe(node, library);
  append(std::move(node), op);
  return op;
}

Operation State::insert(proto::NodeDef node,
                        llvm::ArrayRef<proto::DataType> inputs) {
  if (const std::string &name = node.name();
      name.empty() || name.starts_with('^') || tf::isUnnamed(name) ||
      llvm::is_contained(name, ':'))
    throw Error(Code::InvalidArgument,
                "'" + name +
                    "' cannot name a node, as no input could refer to it");
  std::lock_guard lock(mutex);
  model::atNode(node, [&] {
    if (names.contains(node.name()))
      throw Error(Code::InvalidArgument,
                  "the graph has another node of this name");
    model::checkNode(node, inputs, library);
  });
  Operation op = describe(node, library);
  definition.add_node()->Swap(&node);
  {
    llvm::scope_exit takeBack([&] {
      definition.mutable_node()->rbegin()->Swap(&node);
      definition.mutable_node()->RemoveLast();
    });
    shapes.check(definition.node_size() - 1);
  }
  append(std::move(node), op);
  return op;
}

ImportedNodes State::add(proto::GraphDef imported,
                         const GraftOptions &options) {
  for (const auto &[name, replacement] : options.inputMap)
    checkOwner(replacement.operation());
  std::lock_guard lock(mutex);
  llvm::scope_exit takeBack([&,
                             functions = definition.library().function_size(),
                             gradients = definition.library().gradient_size()] {
    while (definition.library().function_size() > functions) {
      library.remove(
          definition.library().function().rbegin()->signature().name());
      definition.mutable_library()->mutable_function()->RemoveLast();
    }
    while (definition.library().gradient_size() > gradients)
      definition.mutable_library()->mutable_gradient()->RemoveLast();
  });
  if (imported.library().ByteSizeLong())
    mergeLibraries(*definition.mutable_library(), library, imported.library());
  std::vector<std::string> oldNames = graft(imported, library, options, names);
  llvm::StringMap<model::DataTypes> guessed =
      guessOutputTypes(imported, library);
  ImportedNodes added;
  for (auto [name, node] : llvm::zip(oldNames, imported.node()))
    if (auto types = guessed.find(node.name()); types != guessed.end())
      added.emplace(name, std::make_shared<Node>(node, Results(types->second),
                                                 weak_from_this()));
    else
      added.emplace(name, describe(node, library));

  // Nothing is refused from here on.
  takeBack.release();
  definition.mutable_versions()->set_producer(std::min(
      definition.versions().producer(), imported.versions().producer()));
  for (auto [name, node] : llvm::zip(oldNames, *imported.mutable_node()))
    append(std::move(node), added.at(name));
  return added;
}

void State::admit(const std::string &type) {
  std::lock_guard lock(mutex);
  if (!library.find(type))
    ExecutionEnvironment::admit(type);
}

std::vector<Operation> State::operations(size_t first) const {
  std::lock_guard lock(mutex);
  return llvm::ArrayRef(nodes).drop_front(first);
}

std::string State::freeScope(llvm::StringRef wanted) {
  std::lock_guard lock(mutex);
  return names.freeScope(wanted);
}

Operation State::operation(const std::string &name) const {
  std::lock_guard lock(mutex);
  if (auto found = numbers.find(name); found != numbers.end())
    return nodes[found->second];
  std::vector<std::string> choices;
  choices.reserve(nodes.size());
  for (const Operation &op : nodes)
    choices.push_back(op.name());
  throw Error(Code::NotFound, "no node named '" + name + "'" +
                                  model::offerChoices(name, choices));
}

const proto::NodeDef &State::definitionOf(const Operation &op) const {
  checkOwner(op);
  std::lock_guard lock(mutex);
  return definition.node(static_cast<int>(numbers.at(op.name())));
}

std::vector<Output> State::inputsOf(const Operation &op) const {
  std::lock_guard lock(mutex);
  std::vector<Output> inputs;
  for (llvm::StringRef input :
       definition.node(static_cast<int>(numbers.at(op.name()))).input())
    if (auto [node, index] = splitInput(input); index != model::Port::kControl)
      inputs.push_back(nodes[numbers.at(node)].output(index));
  return inputs;
}

proto::FunctionDefLibrary State::functions() const {
  std::lock_guard lock(mutex);
  return definition.library();
}

std::optional<proto::OpDef> State::signatureOf(llvm::StringRef function) const {
  std::lock_guard lock(mutex);
  const proto::FunctionDef *found = library.find(function);
  return found ? std::optional(found->signature()) : std::nullopt;
}

proto::VersionDef State::versions() const {
  std::lock_guard lock(mutex);
  return definition.versions();
}

std::map<std::string, Collection> State::collections() const {
  std::lock_guard lock(mutex);
  return collected;
}

void State::setCollection(const std::string &key, Collection items) {
  for (const Variable &variable : items.variables)
    checkOwner(variable.handle().operation());
  std::lock_guard lock(mutex);
  collected[key] = std::move(items);
}

void State::collect(const Variable &variable) {
  std::lock_guard lock(mutex);
  collected["variables"].variables.push_back(variable);
  if (variable.trainable())
    collected["trainable_variables"].variables.push_back(variable);
}

Calls &State::calls() {
  std::lock_guard lock(mutex);
  if (!madeCalls)
    madeCalls = std::make_shared<Calls>(*this);
  return *madeCalls;
}

PartialShape State::shapeOf(const std::string &node, int index) {
  std::lock_guard lock(mutex);
  return shapes.of({static_cast<int>(numbers.at(node)), index});
}

void State::setShape(const std::string &node, int index, PartialShape shape) {
  std::lock_guard lock(mutex);
  shapes.set({static_cast<int>(numbers.at(node)), index}, std::move(shape));
}

int State::size() const {
  std::lock_guard lock(mutex);
  return nodes.size();
}

proto::GraphDef State::snapshot() const {
  std::lock_guard lock(mutex);
  return definition;
}

} // namespace kiln::graph

kiln::Graph::Scope::Scope(const Graph &graph, std::string prefix,
                          std::vector<Operation> predecessors)
    : graph(graph.state.get()), prefix(std::move(prefix)),
      predecessors(std::move(predecessors)),
      outer(std::exchange(graph::innermostScope, this)) {}

kiln::Graph::Scope::~Scope() { graph::innermostScope = outer; }
