#include "lib/Api/C/EagerFunctions.h"

#include "lib/Api/C/Status.h"
#include "lib/Api/Eager/Lift.h"
#include "lib/Api/Eager/Node.h"
#include "lib/Model/Formats/ModelWriter.h"

#include <google/protobuf/util/message_differencer.h>

namespace kiln::c {
namespace {

/// A trace takes tensors as arguments, and captures handles and lists.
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
  auto dropped = std::make_shared<Traces>(kKeptTraces);
  std::lock_guard lock(mutex);
  traces.swap(dropped);
}

proto::FunctionDefLibrary
EagerFunctions::calleesOf(const proto::NodeDef &first) const {
  proto::FunctionDefLibrary library;
  llvm::StringSet<> seen;
  std::vector<const proto::NodeDef *> pending{&first};
  auto add = [&](const std::string &name) {
    if (auto function = seen.insert(name).second ? find(name) : nullptr)
      llvm::append_range(pending,
                         llvm::make_pointer_range(
                             (*library.add_function() = *function).node_def()));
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
  return library;
}

ConcreteFunction EagerFunctions::trace(const proto::NodeDef &node,
                                       const Outputs &inputs) const {
  proto::FunctionDefLibrary functions = calleesOf(node);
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
  for (const Output &input : inputs) {
    key.add(dataTypeOf(input));
    if (isArgument(input)) {
      key.add(arguments.emplace_back(input).shape().sizes()->size());
    } else {
      eager::TensorId id = eager::idOf(input);
      key.add(id.first);
      key.add(id.second);
    }
  }
  std::unique_lock lock(mutex);
  std::shared_ptr<Traces> current = traces;
  lock.unlock();
  return current
      ->get(key,
            [&] {
              return std::make_shared<ConcreteFunction>(trace(node, inputs));
            })
      ->call(arguments);
}

} // namespace kiln::c
