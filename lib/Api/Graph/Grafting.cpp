#include "lib/Api/Graph/Grafting.h"

#include "lib/Api/Graph/OperationImpl.h"
#include "lib/Model/Formats/Versions.h"
#include "lib/Model/Graph/UnsupportedOps.h"

#include <google/protobuf/util/message_differencer.h>

using namespace llvm;

namespace kiln::graph {
namespace {

using model::Port;

/// Before this version, a placeholder's empty shape meant an unknown one.
constexpr int kFirstScalarPlaceholderVersion = 22;

std::string portName(const std::string &node, int index) {
  if (index == Port::kControl)
    return "^" + node;
  return index ? node + ":" + std::to_string(index) : node;
}

void refuseUnknownOps(const proto::GraphDef &imported,
                      const model::Library &library) {
  model::UnsupportedOps unknown;
  for (const proto::NodeDef &node : imported.node())
    unknown.check(node, library);
  try {
    unknown.refuseAny();
  } catch (const Error &error) {
    throw Error(Code::NotFound, error.what());
  }
}

void modernisePlaceholders(proto::GraphDef &imported) {
  if (imported.versions().producer() >= kFirstScalarPlaceholderVersion)
    return;
  imported.mutable_versions()->set_producer(kFirstScalarPlaceholderVersion);
  for (proto::NodeDef &node : *imported.mutable_node()) {
    if (node.op() != "Placeholder")
      continue;
    auto &shape = *(*node.mutable_attr())["shape"].mutable_shape();
    shape.set_unknown_rank(shape.dim().empty());
  }
}

class Grafter {
public:
  Grafter(const proto::GraphDef &imported, const model::Library &library)
      : graph(imported, library) {}

  void chooseNames(StringRef prefix, bool isStrict, model::NameTable &taken);
  void mapInputs(const std::map<std::string, Output> &inputMap);
  void mapControls(const std::map<std::string, Operation> &controlMap,
                   ArrayRef<Operation> predecessors);
  void rewrite(proto::NodeDef &node, int number);

private:
  /// Absent if the op is unknown.
  std::optional<proto::DataType> typeOf(Port port) const;
  void renameColocations(proto::NodeDef &node) const;
  void renameFrame(proto::NodeDef &node, int number);

  model::Graph graph;
  /// Empty, or ends with a slash.
  std::string scope;
  std::vector<std::string> names;
  std::map<Port, std::string> replacements;
  std::vector<std::string> addedControls;
  StringMap<std::string> frames;
};

void Grafter::chooseNames(StringRef prefix, bool isStrict,
                          model::NameTable &taken) {
  if (!prefix.empty()) {
    prefix.consume_back("/");
    model::checkNodeName(prefix);
    scope = (isStrict ? prefix.str() : taken.freeScope(prefix)) + "/";
  }
  // Names that are free go first, so that no suffix takes one of them.
  SmallVector<int> colliding;
  StringSet<> chosen;
  for (int number = 0; number < graph.size(); ++number) {
    names.push_back(scope + graph.node(number).name());
    model::checkNodeName(names.back());
    if (taken.contains(names.back()) ||
        (isStrict && scope.empty() && taken.isScope(names.back())))
      colliding.push_back(number);
    chosen.insert(names.back());
  }
  for (int number : colliding) {
    names[number] = taken.freeName(names[number], chosen);
    chosen.insert(names[number]);
  }
}

std::optional<proto::DataType> Grafter::typeOf(Port port) const {
  return model::atNode(
      graph.node(port.node), [&]() -> std::optional<proto::DataType> {
        std::optional<model::DataTypes> types = graph.outputTypes(port.node);
        if (!types)
          return std::nullopt;
        if (port.index >= types->size())
          throw Error(Code::InvalidArgument,
                      "it has no output " + std::to_string(port.index));
        return (*types)[port.index];
      });
}

void Grafter::mapInputs(const std::map<std::string, Output> &inputMap) {
  for (const auto &[name, replacement] : inputMap) {
    auto refuse = [&](const std::string &reason) {
      throw Error(Code::InvalidArgument,
                  "cannot map the input '" + name + "': " + reason);
    };
    std::optional<Port> port = graph.find(name);
    if (!port || port->isControl())
      refuse("the imported graph has no such tensor");
    if (auto type = typeOf(*port); type && type != dataTypeOf(replacement))
      refuse("'" + replacement.name() + "' has another dtype");
    if (!replacements.emplace(*port, inputName(replacement)).second)
      refuse("it is mapped twice");
  }
}

void Grafter::mapControls(const std::map<std::string, Operation> &controlMap,
                          ArrayRef<Operation> predecessors) {
  for (const auto &[name, replacement] : controlMap)
    replacements.emplace(graph.get("^" + name), "^" + replacement.name());
  for (const Operation &predecessor : predecessors)
    addedControls.push_back("^" + predecessor.name());
}

void Grafter::renameColocations(proto::NodeDef &node) const {
  constexpr StringLiteral kMark = "loc:@";
  auto found = node.mutable_attr()->find("_class");
  if (found == node.mutable_attr()->end() || !found->second.has_list())
    return;
  for (std::string &entry : *found->second.mutable_list()->mutable_s())
    if (StringRef name = entry; name.consume_front(kMark))
      if (std::optional<Port> port = graph.find(name))
        entry = kMark.str() + names[port->node];
}

/// Two imports of one loop must not share a frame. Without a scope, a frame
/// whose first node was renamed takes that node's name.
void Grafter::renameFrame(proto::NodeDef &node, int number) {
  auto attr = node.mutable_attr()->find("frame_name");
  if (attr == node.mutable_attr()->end())
    return;
  const std::string &frame = attr->second.s();
  bool collides = scope.empty() && names[number] != node.name();
  auto entry =
      frames.try_emplace(frame, collides ? names[number] : scope + frame);
  attr->second.set_s(entry.first->second);
}

void Grafter::rewrite(proto::NodeDef &node, int number) {
  bool followsImported = false;
  for (std::string &input : *node.mutable_input()) {
    Port port = model::atNode(node, [&] { return graph.get(input); });
    if (!port.isControl())
      typeOf(port);
    auto replaced = replacements.find(port);
    followsImported |= replaced == replacements.end();
    input = replaced != replacements.end()
                ? replaced->second
                : portName(names[port.node], port.index);
  }
  if (!followsImported)
    for (const std::string &control : addedControls)
      if (!is_contained(node.input(), control))
        node.add_input(control);
  renameColocations(node);
  renameFrame(node, number);
  node.set_name(names[number]);
}

} // namespace

std::string inputName(const Output &tensor) {
  return portName(tensor.operation().name(), tensor.index());
}

std::pair<StringRef, int> splitInput(StringRef input) {
  if (input.consume_front("^"))
    return {input, Port::kControl};
  auto [name, suffix] = input.split(':');
  int index = 0;
  suffix.getAsInteger(10, index);
  return {name, index};
}

void mergeLibraries(proto::FunctionDefLibrary &present, model::Library &index,
                    const proto::FunctionDefLibrary &added) {
  using google::protobuf::util::MessageDifferencer;
  for (const proto::FunctionDef &function : added.function()) {
    const std::string &name = function.signature().name();
    if (const proto::FunctionDef *other = index.find(name); !other)
      index.add(*present.add_function() = function);
    else if (!MessageDifferencer::Equals(*other, function))
      throw Error(Code::InvalidArgument,
                  "the graph has another function named '" + name + "'");
  }
  for (const proto::GradientDef &gradient : added.gradient())
    if (auto other =
            std::ranges::find(present.gradient(), gradient.function_name(),
                              &proto::GradientDef::function_name);
        other == present.gradient().end())
      *present.add_gradient() = gradient;
    else if (other->gradient_func() != gradient.gradient_func())
      throw Error(Code::InvalidArgument,
                  "the graph has another gradient for '" +
                      gradient.function_name() + "'");
}

StringMap<model::DataTypes> guessOutputTypes(const proto::GraphDef &graph,
                                             const model::Library &library) {
  constexpr size_t kMaxOutputs = 1024;
  StringMap<model::DataTypes> guessed;
  for (const proto::NodeDef &node : graph.node())
    if (!tf::findOpDef(node.op()) && !library.find(node.op()))
      guessed[node.name()] = {proto::DT_INVALID};
  for (const proto::NodeDef &node : graph.node())
    for (auto [position, input] : enumerate(node.input())) {
      auto [name, index] = splitInput(input);
      auto source = guessed.find(name);
      if (index == Port::kControl || source == guessed.end())
        continue;
      if (index >= kMaxOutputs)
        throw Error(Code::InvalidArgument,
                    model::describe(node) + ": '" + input + "' does not exist");
      model::DataTypes &types = source->second;
      types.resize(std::max<size_t>(types.size(), index + 1));
      if (const tf::OpDef *def = tf::findOpDef(node.op()))
        if (model::DataTypes taken = model::dataTypesOf(node, def->inputs);
            position < taken.size())
          types[index] = taken[position];
    }
  return guessed;
}

std::vector<std::string> graft(proto::GraphDef &imported,
                               const model::Library &library,
                               const GraftOptions &options,
                               model::NameTable &taken) {
  formats::checkGraphVersions(imported.versions());
  if (!options.admitsUnknownOps)
    refuseUnknownOps(imported, library);
  modernisePlaceholders(imported);
  Grafter grafter(imported, library);
  grafter.chooseNames(options.prefix, options.namesStrictly, taken);
  grafter.mapInputs(options.inputMap);
  grafter.mapControls(options.controlMap, options.predecessors);
  std::vector<std::string> oldNames;
  for (auto [number, node] : enumerate(*imported.mutable_node())) {
    oldNames.push_back(node.name());
    grafter.rewrite(node, number);
  }
  return oldNames;
}

} // namespace kiln::graph
