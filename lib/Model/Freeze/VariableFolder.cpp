#include "lib/Model/Freeze/VariableFolder.h"

#include "lib/Model/Graph/Frames.h"
#include "lib/Model/Graph/GraphInterface.h"
#include "lib/Model/Graph/Restore.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace kiln::freeze {
using namespace model;
namespace {

Error seenUpdate(const std::string &variable) {
  return {
      Code::FailedPrecondition,
      "it sees an update of variable '" + variable +
          "', which a constant cannot give; choose outputs that only read it"};
}

Error updateInLoop(const std::string &variable) {
  return {
      Code::FailedPrecondition,
      "a loop updates variable '" + variable +
          "', so it cannot be a constant; choose outputs that only read it"};
}

Error unsupportedUse(const Alias &alias) {
  return {Code::Unimplemented, "it uses variable '" + alias.variable +
                                   "' in a way that cannot be frozen; keep the "
                                   "model's checkpoint instead"};
}

void retype(proto::OpDef::ArgDef &arg, proto::DataType type) {
  arg.set_type(type);
  arg.clear_handle_data();
  arg.clear_experimental_full_type();
}

/// In a function, an edge names the output that it leaves by. Every op that an
/// edit makes calls that "output".
void renameOutputs(proto::FunctionDef &function, const Graph &original) {
  auto rename = [&](std::string &input) {
    std::string node = input.substr(0, input.find(':'));
    std::optional<Port> port = original.find("^" + node);
    // A node that is not in the original is a constant that an edit added.
    if (!input.starts_with('^') &&
        (!port || (!port->isArgument() &&
                   original.node(port->node).op() !=
                       function.node_def(port->node).op() &&
                   !original.library().find(original.node(port->node).op()))))
      input = node + ":output:0";
  };
  for (proto::NodeDef &node : *function.mutable_node_def())
    for_each(*node.mutable_input(), rename);
  for (auto &[name, input] : *function.mutable_ret())
    rename(input);
}

} // namespace

/// The folding of one graph or function.
class VariableFolder::Body {
public:
  Body(VariableFolder &folder, const Graph &graph, ArrayRef<Port> roots)
      : folder(folder), graph(graph), schedule(graph.schedule(roots)),
        uses(graph.size()) {
    for (int number = 0; number < graph.size(); ++number) {
      *nodes.Add() = graph.node(number);
      hasFrames |= roleOf(graph.node(number)) == Role::Switch;
    }
  }

  /// The cycles of TensorFlow 1 loops are out of order, and may need more
  /// passes.
  void edit() {
    size_t known = 0;
    do {
      known = aliases.size();
      nodes.DeleteSubrange(graph.size(), nodes.size() - graph.size());
      for (const Schedule::Step &step : schedule.steps)
        atNode(graph.node(step.node), [&] { editNode(step); });
    } while (schedule.cycle && aliases.size() > known);
  }

  /// Throws if a value that reaches `results` is read after a dropped write.
  /// Returns what `Uses::written` holds.
  std::map<std::string, std::string>
  checkWrites(ArrayRef<Port> results, const std::set<int> &harmless) const;
  std::set<std::string> findReads(ArrayRef<Port> results) const;

  std::map<Port, Alias> aliases;
  Nodes nodes;

private:
  void editNode(const Schedule::Step &step);
  void editCall(const Schedule::Step &step, const CallForm &form,
                const Aliases &inputs);
  void editUse(int number, const Aliases &inputs);
  Aliases aliasesOf(ArrayRef<Port> ports) const;
  std::vector<bool> findValueSources(ArrayRef<Port> results) const;

  VariableFolder &folder;
  const Graph &graph;
  Schedule schedule;
  /// What each node does, itself or through its functions.
  std::vector<Uses> uses;
  bool hasFrames = false;
};

VariableFolder::Aliases
VariableFolder::Body::aliasesOf(ArrayRef<Port> ports) const {
  Aliases found;
  for (auto [i, port] : enumerate(ports))
    if (auto alias = aliases.find(port); alias != aliases.end())
      found[i] = alias->second;
  return found;
}

void VariableFolder::Body::editNode(const Schedule::Step &step) {
  const proto::NodeDef &original = graph.node(step.node);
  nodes[step.node] = original;
  uses[step.node] = {};
  Aliases inputs = aliasesOf(step.inputs);
  if (isVariable(original)) {
    auto *dtype = findAttr(original, "dtype", proto::AttrValue::kType);
    aliases[{step.node, 0}] = {variableOf(original),
                               dtype ? dtype->type() : proto::DT_INVALID,
                               original.op() == "VarHandleOp"};
    return;
  }
  bool hasHandle =
      any_of(inputs, [](auto &input) { return input.second.isResource; });
  std::optional<CallForm> form = folder.library.find(original.op())
                                     ? CallForm()
                                     : callFormOf(original.op());
  if (form && hasHandle)
    editCall(step, *form, inputs);
  else if (!form && !inputs.empty())
    editUse(step.node, inputs);
  // A function is given the value of a ref variable.
  for (const auto &[i, alias] : inputs)
    if (form && !alias.isResource)
      uses[step.node].read.insert(alias.variable);
  if (hasHandle)
    forgetInferences(nodes[step.node]);
}

void VariableFolder::Body::editUse(int number, const Aliases &inputs) {
  proto::NodeDef &node = nodes[number];
  const auto &[position, first] = *inputs.begin();
  if (node.op() == "IdentityN") {
    for (const auto &[i, alias] : inputs) {
      setListedType(node, "T", i, alias.type);
      aliases[{number, i}] = alias;
    }
    return;
  }
  if (position == 0 && tf::is(node.op(), tf::Fact::WritesVariable)) {
    if (first.isInLoop)
      throw updateInLoop(first.variable);
    // An optimiser also writes its slots.
    for (const auto &[i, alias] : inputs)
      if (i == 0 || tf::is(node.op(), tf::Fact::WritesSlots))
        uses[number].written.emplace(alias.variable, describe(node));
    return dropWrite(node, first.type, hasFrames);
  }
  bool forwards = position == 0 && forwardsVariable(node, first.isResource);
  for (const auto &[i, alias] : inputs)
    if (i > 0 || !forwards)
      uses[number].read.insert(alias.variable);
  if (forwards) {
    Alias forwarded = first;
    forwarded.isInLoop |= roleOf(node) == Role::Enter;
    aliases[{number, 0}] = aliases[{number, 1}] = forwarded;
  }
  if (position == 0 && readTensorInstead(node, first.type, nodes))
    return;
  for (const auto &[i, alias] : inputs)
    if (alias.isResource || tf::is(node.op(), tf::Fact::TakesReference))
      throw unsupportedUse(alias);
}

void VariableFolder::Body::editCall(const Schedule::Step &step,
                                    const CallForm &form,
                                    const Aliases &inputs) {
  proto::NodeDef &node = nodes[step.node];
  bool isDirect = form.inputTypes.empty();
  Aliases arguments;
  for (const auto &[i, alias] : inputs)
    if (alias.isResource && i >= form.firstArgument)
      arguments[i - form.firstArgument] = alias;
  SmallVector<std::string *> callees;
  if (isDirect)
    callees.push_back(node.mutable_op());
  else
    for (proto::NameAttrList *function : functionAttributes(node))
      callees.push_back(function->mutable_name());

  std::optional<Aliases> results;
  if (form.isLoop)
    results = arguments;
  for (auto [i, name] : enumerate(callees)) {
    const Folded &callee = folder.foldFunction(*name, arguments);
    *name = callee.function.signature().name();
    const auto &[read, written] = callee.uses;
    uses[step.node].read.insert(read.begin(), read.end());
    uses[step.node].written.insert(written.begin(), written.end());
    if (form.isLoop && !written.empty())
      throw updateInLoop(written.begin()->first);
    bool isCondition = form.isLoop && i > 0;
    if (results && !isCondition && callee.results != *results)
      throw unsupportedUse(inputs.begin()->second);
    if (!isCondition)
      results = callee.results;
  }
  for (const auto &[i, alias] : results.value_or(Aliases())) {
    aliases[{step.node, i}] = alias;
    if (!isDirect)
      setListedType(node, form.outputTypes, i, alias.type);
  }
  for (const auto &[i, alias] : arguments)
    if (!isDirect)
      setListedType(node, form.inputTypes, i, alias.type);
}

/// Marks the nodes from which data edges lead to `results`.
std::vector<bool>
VariableFolder::Body::findValueSources(ArrayRef<Port> results) const {
  std::vector<bool> isSource(graph.size());
  SmallVector<Port> pending(results);
  while (!pending.empty()) {
    Port port = pending.pop_back_val();
    if (port.isArgument() || port.isControl() || isSource[port.node])
      continue;
    isSource[port.node] = true;
    for (const std::string &input : graph.node(port.node).input())
      pending.push_back(graph.get(input));
  }
  return isSource;
}

std::set<std::string>
VariableFolder::Body::findReads(ArrayRef<Port> results) const {
  // A node matters if it may be there for its effect, or if its value reaches
  // one that matters other than through an update.
  std::vector<bool> isConsumed(graph.size()), matters(graph.size());
  SmallVector<Port> pending(results);
  for (const Schedule::Step &step : schedule.steps)
    for (Port input : step.inputs)
      if (!input.isArgument())
        isConsumed[input.node] = true;
  auto addEffect = [&](Port port) {
    if (!port.isArgument() && graph.node(port.node).op() != "ReadVariableOp")
      pending.push_back(port);
  };
  for (const Schedule::Step &step : schedule.steps) {
    for_each(step.controls, addEffect);
    if (!isConsumed[step.node])
      addEffect({step.node, Port::kControl});
  }

  std::set<std::string> read;
  while (!pending.empty()) {
    Port port = pending.pop_back_val();
    if (port.isArgument() || matters[port.node])
      continue;
    matters[port.node] = true;
    const proto::NodeDef &node = graph.node(port.node);
    read.insert(uses[port.node].read.begin(), uses[port.node].read.end());
    // An update's inputs may decide whether what waits for it is live.
    if (!tf::is(node.op(), tf::Fact::WritesVariable) || hasFrames)
      for (const std::string &input : node.input())
        if (!input.starts_with('^'))
          pending.push_back(graph.get(input));
  }
  return read;
}

std::map<std::string, std::string>
VariableFolder::Body::checkWrites(ArrayRef<Port> results,
                                  const std::set<int> &harmless) const {
  std::vector<bool> isSource = findValueSources(results);
  std::vector<std::set<std::string>> writtenBy(graph.size());
  std::map<std::string, std::string> all;
  for (const Schedule::Step &step : schedule.steps) {
    const proto::NodeDef &node = graph.node(step.node);
    std::set<std::string> &written = writtenBy[step.node];
    for (const std::string &input : node.input())
      if (Port port = graph.get(input);
          !port.isArgument() && port.node != step.node)
        written.insert(writtenBy[port.node].begin(),
                       writtenBy[port.node].end());
    const auto &writes = uses[step.node].written;
    bool isWrite = !writes.empty() && !harmless.contains(step.node);
    for (const auto &input : aliasesOf(step.inputs))
      if (isSource[step.node] &&
          (written.contains(input.second.variable) ||
           (isWrite && tf::is(node.op(), tf::Fact::WritesVariable))))
        atNode(node, [&] { throw seenUpdate(input.second.variable); });
    if (isWrite) {
      for (const std::string &variable : make_first_range(writes))
        written.insert(variable);
      all.insert(writes.begin(), writes.end());
    }
  }
  return all;
}

Nodes VariableFolder::foldGraph(const Graph &graph, ArrayRef<Port> roots,
                                const std::set<int> &harmless) {
  Body body(*this, graph, roots);
  body.edit();
  graphUses = {body.findReads(roots), body.checkWrites(roots, harmless)};
  for (Port root : roots)
    if (auto alias = body.aliases.find(root); alias != body.aliases.end())
      graphUses.read.insert(alias->second.variable);
  return std::move(body.nodes);
}

const VariableFolder::Folded &
VariableFolder::foldFunction(const std::string &name,
                             const Aliases &arguments) {
  constexpr int kMaxDepth = 100;
  if (auto known = folded.find({name, arguments}); known != folded.end())
    return known->second;
  if (depth == kMaxDepth)
    throw Error(Code::Unimplemented, "function '" + name + "' is recursive");
  SaveAndRestore nested(depth, depth + 1);

  Folded result{library.get(name)};
  Graph graph(library.get(name), library);
  proto::OpDef &signature = *result.function.mutable_signature();
  SmallVector<Port> results, everything;
  for (const proto::OpDef::ArgDef &output : signature.output_arg())
    results.push_back(
        graph.get((*result.function.mutable_ret())[output.name()]));
  for (int number = 0; number < graph.size(); ++number)
    everything.push_back({number, Port::kControl});

  Body body(*this, graph, everything);
  for (const auto &[i, alias] : arguments) {
    if (i >= signature.input_arg_size())
      throw Error(Code::InvalidArgument,
                  "function '" + name + "' has too few arguments");
    body.aliases[{Port::kArgument, i}] = alias;
    retype(*signature.mutable_input_arg(i), alias.type);
    result.function.mutable_arg_attr()->erase(i);
  }
  body.edit();
  result.uses = {body.findReads(results), body.checkWrites(results, {})};
  for (auto [i, port] : enumerate(results))
    if (auto alias = body.aliases.find(port); alias != body.aliases.end())
      retype(*signature.mutable_output_arg(i),
             (result.results[i] = alias->second).type);

  *result.function.mutable_node_def() = std::move(body.nodes);
  result.function.mutable_attr()->erase("_input_shapes");
  result.function.clear_resource_arg_unique_id();
  renameOutputs(result.function, graph);
  do
    signature.set_name(signature.name() + "_frozen" +
                       std::to_string(folded.size()));
  while (library.find(signature.name()));
  const Folded &stored = folded[{name, arguments}] = std::move(result);
  foldedByName[stored.function.signature().name()] = &stored.function;
  return stored;
}

const proto::FunctionDef *
VariableFolder::findFolded(const std::string &name) const {
  auto found = foldedByName.find(name);
  return found == foldedByName.end() ? nullptr : found->second;
}

} // namespace kiln::freeze
