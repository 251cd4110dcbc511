#include "lib/Model/Graph/GraphInterface.h"

#include "lib/Model/Formats/TensorProto.h"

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

} // namespace kiln::model
