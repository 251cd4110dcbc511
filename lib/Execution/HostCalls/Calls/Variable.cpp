#include "lib/Execution/HostCalls/HostCalls.h"
#include "runtime/Shapes.h"

#include <unordered_map>
#include <utility>

namespace kiln::host {
namespace {

using Tensors = std::vector<Tensor>;

std::shared_ptr<runtime::Variable> variableOf(const Call &call) {
  const std::string &name = call.attributes.text("variable");
  if (runtime::Variable *argument = call.run.argumentNamed(name))
    return {std::shared_ptr<void>(), argument};
  return call.environment.resources.variable(name);
}

Tensors isInitialized(const Call &call) {
  std::shared_ptr<runtime::Variable> variable = variableOf(call);
  std::unique_lock lock = variable->lock();
  return {Tensor::of<bool>({}, {variable->hasValue()})};
}

Tensors validateShape(const Call &call) {
  std::span sizes = call.input(0).values<int64_t>();
  Shape shape(sizes.begin(), sizes.end());
  std::shared_ptr<runtime::Variable> variable = variableOf(call);
  std::unique_lock lock = variable->lock();
  std::optional<Shape> wanted =
      variable->hasValue()
          ? variable->value().shape()
          : call.attributes.get<std::optional<Shape>>("declared");
  if (wanted && !runtime::admits(*wanted, shape))
    throw Error(Code::InvalidArgument, "variable '" + variable->name() +
                                           "' has shape " + toString(*wanted) +
                                           ", not " + toString(shape));
  return {};
}

Tensors destroyResource(const Call &call) {
  std::string name = call.inputs.empty() ? variableOf(call)->name()
                                         : call.scalar<std::string>(0);
  if (!call.environment.resources.erase(name) &&
      !call.attributes.flag("ignore_lookup_error"))
    throw Error(Code::NotFound, "there is no resource '" + name + "'");
  return {};
}

/// For each index, the position of the last equal one before it, or -1.
Tensors previousOccurrences(const Call &call) {
  Tensor previous = call.input(0);
  std::unordered_map<int64_t, int64_t> last;
  int64_t position = 0;
  for (int64_t &each : previous.mutableValues<int64_t>())
    each = std::exchange(last.try_emplace(each, -1).first->second, position++);
  return {previous};
}

} // namespace

void addVariableCalls(Registry &registry) {
  registry["VarIsInitializedOp"] = isInitialized;
  registry["ValidateShape"] = validateShape;
  registry["DestroyResourceOp"] = destroyResource;
  registry["PreviousOccurrences"] = previousOccurrences;
}

} // namespace kiln::host
