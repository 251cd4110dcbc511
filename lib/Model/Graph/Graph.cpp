#include "lib/Model/Graph/Graph.h"

#include "lib/Model/Graph/Frames.h"

using namespace llvm;

namespace kiln::model {
namespace {

/// The number after a colon. None is the same as zero.
std::optional<int> parseIndex(StringRef text) {
  constexpr int kMaxIndex = 1 << 24;
  int index = 0;
  if (!text.empty() && text.getAsInteger(10, index))
    return std::nullopt;
  return index >= 0 && index <= kMaxIndex ? std::optional(index) : std::nullopt;
}

std::optional<int> lookUp(const StringMap<int> &numbers, StringRef name) {
  auto found = numbers.find(name);
  return found == numbers.end() ? std::nullopt : std::optional(found->second);
}

} // namespace

Library::Library(const proto::FunctionDefLibrary &library) {
  for (const proto::FunctionDef &function : library.function())
    add(function);
  for (const proto::GradientDef &pair : library.gradient())
    gradients[pair.function_name()] = pair.gradient_func();
}

void Library::add(const proto::FunctionDef &function) {
  if (!function.signature().name().empty())
    functions.try_emplace(function.signature().name(), &function);
}

const proto::FunctionDef &Library::get(StringRef name) const {
  if (const proto::FunctionDef *function = find(name))
    return *function;
  throw Error(Code::NotFound,
              "the graph's library has no function '" + name.str() + "'");
}

void copyCallees(
    const proto::NodeDef &first,
    function_ref<const proto::FunctionDef *(const std::string &)> find,
    StringSet<> &seen, proto::FunctionDefLibrary &library) {
  std::vector<const proto::NodeDef *> pending{&first};
  auto add = [&](const std::string &name) {
    if (const proto::FunctionDef *function =
            seen.insert(name).second ? find(name) : nullptr)
      append_range(
          pending,
          make_pointer_range((*library.add_function() = *function).node_def()));
  };
  while (!pending.empty()) {
    const proto::NodeDef &node = *pending.back();
    pending.pop_back();
    add(node.op());
    for (const auto &[name, value] : node.attr()) {
      add(value.func().name());
      for (const proto::NameAttrList &function : value.list().func())
        add(function.name());
    }
  }
}

Graph::Graph(const proto::GraphDef &graph, const Library &library)
    : nodes(graph.node()), callees(library) {
  indexNodes();
}

Graph::Graph(const proto::FunctionDef &function, const Library &library)
    : nodes(function.node_def()), callees(library), definition(&function) {
  indexNodes();
  for (auto [i, argument] : enumerate(function.signature().input_arg()))
    argumentNumbers.try_emplace(argument.name(), i);
}

void Graph::indexNodes() {
  constexpr int kMaxNodes = 1 << 22;
  if (nodes.size() > kMaxNodes)
    throw Error(Code::ResourceExhausted,
                "a graph has " + std::to_string(nodes.size()) +
                    " nodes, and the limit is " + std::to_string(kMaxNodes));
  for (auto [i, node] : enumerate(nodes))
    if (!nodeNumbers.try_emplace(node.name(), i).second)
      throw Error(Code::InvalidArgument,
                  "two nodes are named '" + node.name() + "'");
}

std::optional<Port> Graph::find(StringRef input) const {
  if (input.consume_front("^")) {
    if (std::optional<int> number = lookUp(nodeNumbers, input))
      return Port{*number, Port::kControl};
    if (argumentNumbers.contains(input))
      return Port{Port::kArgument, Port::kControl};
    return std::nullopt;
  }
  if (definition)
    return findInFunction(input);
  auto [name, suffix] = input.rsplit(':');
  std::optional<int> number = lookUp(nodeNumbers, name);
  std::optional<int> index = parseIndex(suffix);
  if (!number || !index)
    return std::nullopt;
  return Port{*number, *index};
}

std::optional<Port> Graph::findInFunction(StringRef input) const {
  auto [name, rest] = input.split(':');
  if (std::optional<int> argument = lookUp(argumentNumbers, name);
      argument && parseIndex(rest) == 0)
    return Port{Port::kArgument, *argument};
  auto [output, suffix] = rest.split(':');
  std::optional<int> number = lookUp(nodeNumbers, name);
  std::optional<int> index = parseIndex(suffix);
  if (!number || !index || output.empty())
    return std::nullopt;
  std::optional<int> first = firstIndexOf(output, *number);
  if (!first)
    return std::nullopt;
  return Port{*number, *first + *index};
}

std::optional<int> Graph::firstIndexOf(StringRef output, int number) const {
  const proto::NodeDef &producer = node(number);
  if (const proto::FunctionDef *callee = callees.find(producer.op())) {
    for (auto [i, arg] : enumerate(callee->signature().output_arg()))
      if (arg.name() == output)
        return i;
    return std::nullopt;
  }
  const tf::OpDef *def = tf::findOpDef(producer.op());
  if (!def || def->outputs.size() == 1)
    return 0;
  for (auto [i, arg] : enumerate(def->outputs))
    if (arg.name == output)
      return dataTypesOf(producer, ArrayRef(def->outputs).take_front(i)).size();
  return std::nullopt;
}

Port Graph::get(StringRef input) const {
  if (std::optional<Port> port = find(input))
    return *port;
  throw Error(Code::InvalidArgument, "it uses '" + input.str() +
                                         "', which is not in the " +
                                         (definition ? "function" : "graph"));
}

std::optional<DataTypes> Graph::outputTypes(int number) const {
  const proto::NodeDef &producer = node(number);
  if (const proto::FunctionDef *callee = callees.find(producer.op()))
    return dataTypesOf(callee->signature().output_arg());
  if (const tf::OpDef *def = tf::findOpDef(producer.op()))
    return dataTypesOf(producer, def->outputs);
  return std::nullopt;
}

SmallVector<Port> Graph::inputsOf(int number) const {
  return atNode(node(number), [&] {
    SmallVector<Port> inputs;
    for (const std::string &input : node(number).input())
      inputs.push_back(get(input));
    return inputs;
  });
}

Schedule Graph::schedule(ArrayRef<Port> roots,
                         function_ref<bool(Port)> isGiven) const {
  enum class Mark : uint8_t { New, Open, Done };
  struct Visit {
    Schedule::Step step;
    size_t nextInput = 0;
  };
  Schedule result;
  std::vector<Mark> marks(size(), Mark::New);
  // An op that may block starts a new round, which what depends on it joins.
  std::vector<std::vector<Schedule::Step>> rounds(1);
  std::vector<size_t> roundOf(size(), 0);
  // Chains can be far too long for recursion.
  std::vector<Visit> stack;
  auto enter = [&](Port port) {
    if (port.isArgument() || (isGiven && isGiven(port)))
      return;
    if (marks[port.node] == Mark::Open)
      result.cycle = port.node;
    if (marks[port.node] != Mark::New)
      return;
    marks[port.node] = Mark::Open;
    stack.push_back({{port.node, inputsOf(port.node)}});
  };

  // The edge that closes a loop is followed later, as if it were a root.
  std::deque<Port> pending(roots.begin(), roots.end());
  for (; !pending.empty(); pending.pop_front()) {
    enter(pending.front());
    while (!stack.empty()) {
      auto &[step, nextInput] = stack.back();
      if (nextInput < step.inputs.size()) {
        Port input = step.inputs[nextInput++];
        if (isBackEdge(*this, input))
          pending.push_back(input);
        else
          enter(input);
        continue;
      }
      marks[step.node] = Mark::Done;
      size_t &round = roundOf[step.node];
      if (tf::is(node(step.node).op(), tf::Fact::Blocks)) {
        round = rounds.size();
        rounds.emplace_back();
      }
      for (Port input : step.inputs)
        if (!input.isArgument() && !(isGiven && isGiven(input)))
          round = std::max(round, roundOf[input.node]);
      copy_if(step.inputs, std::back_inserter(step.controls),
              std::mem_fn(&Port::isControl));
      erase_if(step.inputs, std::mem_fn(&Port::isControl));
      rounds[round].push_back(std::move(step));
      stack.pop_back();
    }
  }
  for (std::vector<Schedule::Step> &round : rounds)
    std::ranges::move(round, std::back_inserter(result.steps));
  return result;
}

} // namespace kiln::model
