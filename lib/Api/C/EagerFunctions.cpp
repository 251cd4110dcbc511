#include "lib/Api/C/EagerFunctions.h"

#include "lib/Api/C/Status.h"
#include "lib/Api/Eager/Context.h"
#include "lib/Api/Eager/Lift.h"

#include "lib/Model/Formats/ModelWriter.h"

#include <google/protobuf/util/message_differencer.h>

namespace kiln::c {
namespace {

/// A trace takes tensors as arguments, and captures handles.
bool isArgument(const Output &input) { return input.dtype().has_value(); }

} // namespace

void EagerFunctions::add(proto::FunctionDef function) {
  std::string name = function.signature().name();
  if (name.empty() || tf::findOpDef(name))
    refuse("a function cannot be named '" + name + "'");
  std::lock_guard lock(mutex);
  Entry &entry = entries[name];
  if (!entry.function)
    entry.function = std::make_shared<proto::FunctionDef>(std::move(function));
  else if (!google::protobuf::util::MessageDifferencer::Equals(*entry.function,
                                                               function))
    refuse("the context has another function named '" + name + "'");
  ++entry.count;
}

void EagerFunctions::remove(const std::string &name) {
  {
    std::lock_guard lock(mutex);
    auto found = entries.find(name);
    if (found == entries.end())
      refuse("the context has no function named '" + name + "'");
    if (--found->second.count)
      return;
    entries.erase(found);
  }
  dropCode();
}

std::shared_ptr<const proto::FunctionDef>
EagerFunctions::find(const std::string &name) const {
  std::lock_guard lock(mutex);
  auto found = entries.find(name);
  return found == entries.end() ? nullptr : found->second.function;
}

void EagerFunctions::dropCode() {
  std::lock_guard lock(mutex);
  compiled.clear();
}

void EagerFunctions::forget(const Output &handle) {
  eager::Gate::Pass pass(eager::nodeOf(handle)->context->gate);
  const eager::Resource &resource = *eager::resourceOf(handle);
  // A variable that has a name stays anyway, and its next handle can use the
  // code.
  if (resource.variable && !resource.isAnonymous)
    return;
  std::lock_guard lock(mutex);
  std::erase_if(compiled, [&](const auto &entry) {
    return llvm::is_contained(entry.second.resources, resource.identity());
  });
}

ConcreteFunction EagerFunctions::trace(const proto::NodeDef &node,
                                       const Outputs &inputs) const {
  proto::FunctionDefLibrary functions;
  llvm::StringSet<> seen;
  std::unique_lock lock(mutex);
  model::copyCallees(
      node,
      [&](const std::string &name) {
        auto found = entries.find(name);
        return found == entries.end() ? nullptr : found->second.function.get();
      },
      seen, functions);
  lock.unlock();
  model::Library library(functions);
  std::vector<TensorSpec> specs;
  for (const Output &input : llvm::make_filter_range(inputs, isArgument))
    specs.push_back(
        {"", input.dtype(), Shape(input.shape().sizes()->size(), -1)});
  auto body = [&](const Outputs &arguments) {
    Outputs all = inputs;
    for (auto [input, argument] :
         llvm::zip(llvm::make_filter_range(all, isArgument), arguments))
      input = argument;
    return eager::Lifter(session, library).apply(node, all);
  };
  return Function(session, body, {.name = node.op()}).trace(specs);
}

Outputs EagerFunctions::call(const proto::NodeDef &node,
                             const Outputs &inputs) {
  eager::Key key;
  key.addText(formats::encodeProto(node, formats::Encoding::Binary));
  Outputs arguments;
  std::vector<const void *> resources;
  for (const Output &input : inputs) {
    if (dataTypeOf(input) == proto::DT_VARIANT)
      throw Error(Code::Unimplemented,
                  "an eager call of a function cannot take a variant");
    key.add(dataTypeOf(input));
    if (isArgument(input))
      key.add(arguments.emplace_back(input).shape().sizes()->size());
    else
      key.add(resources.emplace_back(eager::idOf(input).first));
  }
  std::unique_lock lock(mutex);
  auto found = compiled.find(std::string_view(key.text()));
  std::optional<ConcreteFunction> function =
      found == compiled.end() ? std::nullopt
                              : std::optional(found->second.function);
  lock.unlock();
  if (!function) {
    function = trace(node, inputs);
    std::lock_guard again(mutex);
    compiled.emplace(key.text(), Compiled{*function, std::move(resources)});
  }
  return function->call(arguments);
}

} // namespace kiln::c
