// Guesses the inputs and outputs of a graph that has no signature.

#include "lib/Model/Graph/GraphInterface.h"
#include "lib/Model/Graph/SavedModel.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace kiln::model {
namespace {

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

bool isInGradients(StringRef name) {
  return any_of(split(name.take_front(name.rfind('/') + 1), '/'),
                [](StringRef scope) {
                  return scope.rtrim("_0123456789") == "gradients";
                });
}

/// For each node, some of its neighbours.
using Edges = std::vector<SmallVector<int, 2>>;

/// `nodes`, and all that edges lead to from them.
BitVector reach(BitVector nodes, const Edges &edges) {
  for (auto pending = to_vector(nodes.set_bits()); !pending.empty();)
    for (int next : edges[pending.pop_back_val()])
      if (!nodes.test(next)) {
        nodes.set(next);
        pending.push_back(next);
      }
  return nodes;
}

std::vector<Port> outputsOf(const Graph &graph, const BitVector &nodes) {
  std::vector<Port> ports;
  for (int number : nodes.set_bits()) {
    const proto::NodeDef &node = graph.node(number);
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

std::vector<Port> collection(const Graph &graph,
                             const proto::MetaGraphDef *meta,
                             const std::string &key) {
  std::vector<Port> ports;
  if (meta)
    for (const std::string &name : namesIn(*meta, key))
      if (std::optional<Port> port = graph.find(name))
        ports.push_back(*port);
  return ports;
}

} // namespace

Interface guessInterface(const Graph &graph, const proto::MetaGraphDef *meta) {
  Edges sources(graph.size()), users(graph.size());
  BitVector placeholders(graph.size()), backward(graph.size()),
      leftovers(graph.size());
  bool trains = !collection(graph, meta, "train_op").empty();
  for (int number = 0; number < graph.size(); ++number) {
    const proto::NodeDef &node = graph.node(number);
    for (const std::string &input : node.input())
      if (std::optional<Port> port = graph.find(input)) {
        sources[number].push_back(port->node);
        users[port->node].push_back(number);
      }
    placeholders[number] = node.op() == "Placeholder";
    leftovers[number] = isLeftover(node);
    backward[number] = isInGradients(node.name());
    trains |= tf::is(node.op(), tf::Fact::WritesSlots);
  }
  for (const char *key : {"train_op", "update_ops", "summaries"})
    for (Port port : collection(graph, meta, key))
      backward.set(port.node);

  // In a graph that trains, what only training uses counts as unused.
  BitVector ignored(graph.size()), ends(graph.size(), true);
  if (trains) {
    ignored = reach(backward, users);
    ends = reach(placeholders, users).reset(ignored);
    ignored |= leftovers;
  }
  ends.reset(leftovers);
  for (int number = 0; number < graph.size(); ++number)
    if (any_of(users[number], [&](int user) { return !ignored.test(user); }))
      ends.reset(number);

  Interface likely{collection(graph, meta, "inputs"),
                   collection(graph, meta, "outputs")};
  if (likely.outputs.empty())
    likely.outputs = outputsOf(graph, ends);
  if (trains) {
    ends.reset();
    for (Port port : likely.outputs)
      ends.set(port.node);
    placeholders &= reach(ends, sources);
  }
  if (likely.inputs.empty())
    likely.inputs = outputsOf(graph, placeholders);
  return likely;
}

} // namespace kiln::model
