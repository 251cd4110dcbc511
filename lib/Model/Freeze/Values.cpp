#include "lib/Model/Freeze/Values.h"

#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Freeze/Effects.h"
#include "lib/Model/Freeze/NodeEdits.h"
#include "lib/Model/Graph/GraphInterface.h"
#include "runtime/Gpu/Gpu.h"

#include <filesystem>

namespace kiln::freeze {
using namespace model;

Values::Values(const GraphModel &model, runtime::ResourceManager *live)
    : model(model), live(live) {
  const Graph &graph = model.nodes();
  for (const SavedVariable &variable : model.weights().variables())
    saved[variable.spec.name] = &variable;
  for (const auto &[tensor, path] : model.assetFeeds())
    assets[graph.node(graph.get(tensor).node).name()] =
        std::filesystem::absolute(path.values<std::string>().front());
  if (std::optional<std::string> init =
          model.metaGraph() ? findInitOp(*model.metaGraph()) : std::nullopt)
    noteAssignments(graph.get(*init));
}

void Values::noteAssignments(Port init) {
  const Graph &graph = model.nodes();
  EffectFinder finder(graph.library());
  // The variables that each node's outputs may stand for.
  std::vector<std::set<std::string>> handles(graph.size());
  for (const Schedule::Step &step : graph.schedule(init).steps) {
    const proto::NodeDef &node = graph.node(step.node);
    Effects effects = finder.of(node);
    bool isUpdate = tf::is(node.op(), tf::Fact::WritesVariable);
    bool hasSlots = tf::is(node.op(), tf::Fact::WritesSlots);
    for (auto [i, input] : llvm::enumerate(step.inputs))
      if (i == 0 || !isUpdate || hasSlots)
        effects.variables.insert(handles[input.node].begin(),
                                 handles[input.node].end());
    if (effects.writesVariable) {
      std::optional<Tensor> value = assignedBy(step);
      for (const std::string &variable : effects.variables)
        assigned.insert_or_assign(variable, Assignment{step.node, value});
      if (value)
        assignments.insert(step.node);
    }
    if (!effects.variables.empty() &&
        (isVariable(node) || isUpdate ||
         forwardsVariable(node, /*isResource=*/true) ||
         llvm::is_contained(graph.outputTypes(step.node).value_or(DataTypes()),
                            proto::DT_RESOURCE)))
      handles[step.node] = std::move(effects.variables);
  }
}

/// The value, if the step just assigns a constant or an asset to a variable.
std::optional<Tensor> Values::assignedBy(const Schedule::Step &step) const {
  const Graph &graph = model.nodes();
  llvm::StringRef op = graph.node(step.node).op();
  if ((op != "Assign" && op != "AssignVariableOp") || step.inputs.size() != 2 ||
      !isVariable(graph.node(step.inputs[0].node)))
    return std::nullopt;
  const proto::NodeDef &source = graph.node(step.inputs[1].node);
  if (std::optional<std::string> path = assetOf(source.name()))
    return Tensor::of<std::string>({}, {*path});
  if (source.op() == "Const")
    if (auto *constant = findAttr(source, "value", proto::AttrValue::kTensor))
      return formats::toTensor(constant->tensor(), nullptr);
  return std::nullopt;
}

Tensor Values::ofVariable(const proto::NodeDef &node) const {
  std::string name = variableOf(node);
  if (live) {
    std::shared_ptr<runtime::Variable> variable = live->variable(name);
    std::unique_lock lock = variable->lock();
    return runtime::toHost(variable->value());
  }
  if (auto initial = assigned.find(name); initial != assigned.end()) {
    if (initial->second.value)
      return *initial->second.value;
    throw Error(Code::FailedPrecondition,
                describe(model.nodes().node(initial->second.node)) +
                    ": the init op computes variable '" + name +
                    "' there, so it cannot be a constant; choose outputs that "
                    "do not use it");
  }
  if (auto found = saved.find(name); found != saved.end())
    return model.weights().read(*found->second);
  throw Error(Code::FailedPrecondition,
              "variable '" + name +
                  "' does not get its value from the checkpoint; "
                  "save it there, or choose outputs that do not use it");
}

std::optional<std::string> Values::assetOf(const std::string &node) const {
  auto found = assets.find(node);
  return found == assets.end() ? std::nullopt : std::optional(found->second);
}

} // namespace kiln::freeze
