#include "lib/Model/Graph/GraphInterface.h"

#include "lib/Model/Formats/TensorProto.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace kiln::model {
namespace {

/// Up to this version, a placeholder's empty shape meant an unknown one.
constexpr int kLastAmbiguousShapeVersion = 21;

std::optional<Shape> declaredShape(const proto::NodeDef &node, int producer) {
  bool isPlaceholder = node.op() == "Placeholder";
  if (!isPlaceholder && node.op() != "PlaceholderWithDefault")
    return std::nullopt;
  auto *attr = findAttr(node, "shape", proto::AttrValue::kShape);
  if (!attr || (isPlaceholder && attr->shape().dim().empty() &&
                producer <= kLastAmbiguousShapeVersion))
    return std::nullopt;
  return formats::toShape(attr->shape());
}

bool isLeftover(const proto::NodeDef &node) {
  static const StringSet<> kOps = {
      "Assert",      "Const",       "MergeV2Checkpoints",
      "NoOp",        "Placeholder", "PlaceholderWithDefault",
      "Variable",    "VariableV2",  "VarIsInitializedOp",
      "VarHandleOp", "SaveV2",      "IsVariableInitialized"};
  StringRef op = node.op(), name = node.name();
  StringRef scope = name.split('/').first;
  return kOps.contains(op) || tf::is(op, tf::Fact::WritesVariable) ||
         tf::is(op, tf::Fact::Summary) ||
         name.ends_with("/Read/ReadVariableOp") || name.ends_with("/read") ||
         (name.contains('/') && scope.rtrim("_0123456789") == "save");
}

} // namespace

std::vector<TensorSpec> describeTensors(const Graph &graph,
                                        ArrayRef<Port> ports, int producer) {
  std::vector<TensorSpec> specs;
  // A node may have a great many outputs, so they are listed once for them all.
  std::optional<DataTypes> types;
  for (auto [i, port] : enumerate(ports)) {
    const proto::NodeDef &node = graph.node(port.node);
    specs.push_back(atNode(node, [&] {
      if (!i || port.node != ports[i - 1].node)
        types = graph.outputTypes(port.node);
      if (types && port.index >= types->size())
        throw Error(Code::OutOfRange,
                    "it has no output " + std::to_string(port.index));
      proto::DataType type = types ? (*types)[port.index] : proto::DT_INVALID;
      return TensorSpec{
          port.index ? node.name() + ":" + std::to_string(port.index)
                     : node.name(),
          formats::findDType(type), declaredShape(node, producer)};
    }));
  }
  return specs;
}

std::optional<DType> consumedDType(const Graph &graph, Port port) {
  for (int number = 0; number < graph.size(); ++number) {
    const proto::NodeDef &node = graph.node(number);
    const tf::OpDef *def = tf::findOpDef(node.op());
    for (auto [i, input] : enumerate(node.input())) {
      if (!def || graph.find(input) != port)
        continue;
      DataTypes types =
          atNode(node, [&] { return dataTypesOf(node, def->inputs); });
      if (i < types.size() && types[i] != proto::DT_INVALID)
        return formats::findDType(types[i]);
    }
  }
  return std::nullopt;
}

std::optional<proto::DataType> dataTypeOf(const Graph &graph, Port port) {
  DataTypes types = graph.outputTypes(port.node).value_or(DataTypes());
  if (port.index >= types.size() || types[port.index] == proto::DT_INVALID)
    return std::nullopt;
  return types[port.index];
}

std::vector<Port> findPlaceholders(const Graph &graph) {
  std::vector<Port> ports;
  for (int number = 0; number < graph.size(); ++number)
    if (graph.node(number).op() == "Placeholder")
      ports.push_back({number, 0});
  return ports;
}

std::vector<Port> findEvidentOutputs(const Graph &graph) {
  std::vector<bool> isUsed(graph.size());
  for (int number = 0; number < graph.size(); ++number)
    for (const std::string &input : graph.node(number).input())
      if (std::optional<Port> port = graph.find(input))
        isUsed[port->node] = true;

  std::vector<Port> ports;
  for (int number = 0; number < graph.size(); ++number) {
    const proto::NodeDef &node = graph.node(number);
    if (isUsed[number] || isLeftover(node))
      continue;
    std::optional<DataTypes> types =
        atNode(node, [&] { return graph.outputTypes(number); });
    for (int index = 0; index < (types ? types->size() : 1); ++index)
      ports.push_back({number, index});
    if (constexpr size_t kMaxOutputs = 1 << 22; ports.size() > kMaxOutputs)
      throw Error(Code::ResourceExhausted, "the graph has more than " +
                                               std::to_string(kMaxOutputs) +
                                               " unused outputs");
  }
  return ports;
}

} // namespace kiln::model
