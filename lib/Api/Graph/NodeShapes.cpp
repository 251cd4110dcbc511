#include "lib/Api/Graph/NodeShapes.h"

#include "lib/Api/Graph/OperationImpl.h"
#include "lib/Compiler/Inspector.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/UserOp.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"

namespace kiln::graph {
namespace {

using model::Port;

/// Whether the values of such a tensor may be sizes, or decide them.
bool mayDecideShapes(proto::DataType type, const PartialShape &shape) {
  constexpr int64_t kMaxElements = 64;
  return shape.isStatic() && elementCount(*shape.sizes()) <= kMaxElements &&
         (type == proto::DT_INT32 || type == proto::DT_INT64 ||
          type == proto::DT_BOOL || shape.sizes()->empty());
}

/// Whether an op takes more from its inputs than their values: their frame,
/// the items of an array, or the variable that they refer to.
bool needsHistory(llvm::StringRef op) {
  using tf::Fact;
  return llvm::any_of(std::array{Fact::Dataflow, Fact::Array, Fact::HostState,
                                 Fact::TakesReference},
                      [&](Fact fact) { return tf::is(op, fact); });
}

} // namespace

/// The part of the graph that gives a node its shapes.
class NodeShapes::Question {
public:
  /// With `isWhole`, that is all that the node depends on.
  Question(const NodeShapes &shapes, int last, bool isWhole)
      : shapes(shapes), isWhole(isWhole), included{last}, seen{last} {
    *part.mutable_versions() = shapes.graph.versions();
    for (size_t next = 0; next < included.size() && !lacksHistory; ++next)
      add(included[next]);
  }

  proto::GraphDef part;
  /// The tensors in `part` whose shapes are not known yet.
  std::vector<Port> unknown;
  bool lacksHistory = false;

private:
  void add(int number) {
    const proto::NodeDef &source = shapes.graph.node(number);
    lacksHistory |= !isWhole && (needsHistory(source.op()) ||
                                 shapes.unchecked.contains(number));
    model::copyCallees(
        source,
        [&](const std::string &name) { return shapes.library.find(name); },
        callees, *part.mutable_library());
    proto::NodeDef &node = *part.add_node() = source;
    node.clear_input();
    for (const std::string &input : source.input())
      if (isWhole || !input.starts_with('^'))
        node.add_input(use(input));
    for (auto [index, type] : llvm::enumerate(typesOf(number)))
      if (Port port{number, static_cast<int>(index)};
          formats::findDType(type) && !shapes.known(port))
        unknown.push_back(port);
  }

  /// Includes the node that gives `input`, or a stand-in, and names that.
  std::string use(const std::string &input) {
    auto [name, suffix] = llvm::StringRef(input).ltrim('^').split(':');
    Port port{static_cast<int>(shapes.numbers.at(name)), 0};
    suffix.getAsInteger(10, port.index);
    if (seen.contains(port.node))
      return input;
    std::optional<PartialShape> shape = shapes.known(port);
    if (shape && !isWhole) {
      proto::DataType type = typesOf(port.node)[port.index];
      bool isSource = shapes.graph.node(port.node).input().empty();
      if (!mayDecideShapes(type, *shape) || shapes.given.contains(port) ||
          (!isSource && revisits-- <= 0))
        return standIn(port, type, *shape);
    }
    seen.insert(port.node);
    included.push_back(port.node);
    return input;
  }

  std::string standIn(Port port, proto::DataType type,
                      const PartialShape &shape) {
    std::string name = tf::unnamed(std::to_string(port.node) + "/" +
                                   std::to_string(port.index));
    if (standIns.insert(name).second) {
      proto::NodeDef &node = *part.add_node();
      node.set_name(name);
      node.set_op("Placeholder");
      (*node.mutable_attr())["dtype"].set_type(type);
      *(*node.mutable_attr())["shape"].mutable_shape() =
          formats::toProto(shape.sizes());
    }
    return name;
  }

  model::DataTypes typesOf(int number) const {
    return Results(shapes.graph.node(number), shapes.library).types;
  }

  const NodeShapes &shapes;
  const bool isWhole;
  /// How many more nodes whose shapes are known may be included for the sake of
  /// their values.
  int revisits = 32;
  std::vector<int> included;
  llvm::DenseSet<int> seen;
  llvm::StringSet<> standIns, callees;
};

std::optional<PartialShape> NodeShapes::known(Port port) const {
  if (auto found = answers.find(port); found != answers.end())
    return found->second;
  const proto::NodeDef &node = graph.node(port.node);
  if (port.index != 0)
    return std::nullopt;
  if (node.op() == "Const")
    if (auto *value = model::findAttr(node, "value", proto::AttrValue::kTensor))
      if (auto sizes = formats::toShape(value->tensor().tensor_shape()))
        return PartialShape(*sizes);
  return std::nullopt;
}

PartialShape NodeShapes::of(Port port) {
  if (std::optional<PartialShape> shape = known(port))
    return *shape;
  std::optional<Question> question(std::in_place, *this, port.node, false);
  if (question->lacksHistory) {
    question.emplace(*this, port.node, true);
    // A tensor inside a loop cannot be fetched.
    question->unknown = {port};
  }
  ask(*question, port.node);
  return answers.at(port);
}

void NodeShapes::set(Port port, PartialShape shape) {
  answers.insert_or_assign(port, std::move(shape));
  given.insert(port);
}

void NodeShapes::check(int node) {
  if (graph.node(node).input().empty() &&
      !model::findUserOp(graph.node(node).op()))
    return;
  try {
    if (Question question(*this, node, false); question.lacksHistory)
      unchecked.insert(node);
    else if (!question.unknown.empty())
      ask(question, node);
  } catch (const Error &error) {
    if (error.code() == Code::InvalidArgument)
      throw;
  }
}

void NodeShapes::ask(Question &question, int node) {
  std::vector<std::string> fetches;
  fetches.reserve(question.unknown.size());
  for (Port port : question.unknown)
    fetches.push_back(graph.node(port.node).name() + ":" +
                      std::to_string(port.index));
  inferred += question.part.node_size();
  auto shapes =
      compiler::inferShapes(std::move(question.part), std::move(fetches));
  // Where inference has failed, an earlier node may fare better on its own.
  for (auto [port, shape] : llvm::zip(question.unknown, shapes))
    if (shape || port.node == node)
      answers.emplace(port, shape ? PartialShape(*shape)
                                  : PartialShape::unknownRank());
}

} // namespace kiln::graph
