#include "lib/Api/Eager/Resource.h"

#include "lib/Api/Eager/Executor.h"
#include "lib/Model/Formats/TensorProto.h"

namespace kiln::eager {
namespace {

std::string textOf(const proto::NodeDef &node, const char *name) {
  const auto *value = model::findAttr(node, name, proto::AttrValue::kS);
  return value ? value->s() : "";
}

void requireDType(const std::string &variable, DType held, DType wanted) {
  if (held != wanted)
    throw Error(Code::InvalidArgument, "variable '" + variable + "' holds " +
                                           std::string(nameOf(held)) +
                                           ", not " +
                                           std::string(nameOf(wanted)));
}

} // namespace

Resource::Resource(const OpKind &kind, const std::string &label,
                   Executor &executor)
    : creator(kind.node), manager(executor.runner.resources()) {
  // Sessions may share a manager, so the count is that of the process.
  static std::atomic<uint64_t> count = 0;
  id = ++count;
  std::string unique = label + "#" + std::to_string(id);
  creator.set_name("_" + unique);
  if (kind.is(tf::Fact::Anonymous))
    creator.set_op(tf::resourceFormOf(tf::plainFormOf(kind.type())).str());

  std::string container = textOf(creator, "container"),
              shared = textOf(creator, "shared_name");
  isAnonymous = shared.empty() || shared == runtime::kAnonymousName;
  bool isAccumulator = kind.type() == "ResourceConditionalAccumulator";
  // It is by its lack of a name that an accumulator stays private.
  if (isAnonymous) {
    shared = isAccumulator ? "_" + creator.name() : unique;
    (*creator.mutable_attr())["shared_name"].set_s(isAccumulator ? "" : shared);
  }
  name = runtime::resourceName(container, shared);
  isAnonymous |= creator.attr().count(kOwnedAttr) > 0;
  if (kind.type() == "VarHandleOp") {
    createVariable();
    return;
  }
  model::GraphWriter writer;
  writer.body().add(creator, creator.name());
  execution::Plan once(executor.loader,
                       Executor::taskFor(std::move(writer.graph), "",
                                         {.targets = {creator.name()}},
                                         ShapePolicy::Static,
                                         runtime::Device::Cpu));
  executor.run(once, {});
  if (isAccumulator)
    accumulator = host::findAccumulator(*manager, container, shared);
}

void Resource::createVariable() {
  if (std::string container = textOf(creator, "container");
      !runtime::isContainerName(container))
    throw Error(Code::InvalidArgument,
                "'" + container + "' cannot be a container");
  dtype = formats::toDType(creator.attr().at("dtype").type());
  const auto *trainable =
      model::findAttr(creator, "_trainable", proto::AttrValue::kB);
  isTrainable = trainable && trainable->b();
  variable = manager->variable(name);
}

Resource::~Resource() {
  variable.reset();
  if (isAnonymous)
    manager->erase(name);
}

runtime::Variable &Resource::asVariable(DType wanted) const {
  if (!variable)
    throw Error(Code::InvalidArgument, "'" + name + "' is not a variable");
  requireDType(name, dtype, wanted);
  return *variable;
}

Tensor Resource::read(DType wanted) const {
  std::unique_lock lock = asVariable(wanted).lock();
  // Another handle to a named variable may have declared another dtype.
  requireDType(name, variable->value().dtype(), wanted);
  return variable->value();
}

void Resource::assign(const Tensor &value, bool validateShape) const {
  std::unique_lock lock = asVariable(value.dtype()).lock();
  if (variable->hasValue()) {
    const Tensor &held = variable->value();
    if (held.dtype() != value.dtype() ||
        (validateShape && held.shape() != value.shape()))
      throw Error(Code::InvalidArgument,
                  "variable '" + name + "' holds " +
                      model::describeType({"", held.dtype(), held.shape()}) +
                      ", not " +
                      model::describeType({"", value.dtype(), value.shape()}));
  }
  variable->assign(value);
}

size_t Resource::rank() const {
  std::unique_lock lock = variable->lock();
  return variable->hasValue() ? variable->value().rank()
                              : creator.attr().at("shape").shape().dim_size();
}

host::Accumulator &Resource::asAccumulator() const {
  if (!accumulator)
    throw Error(Code::InvalidArgument, "'" + name + "' is not an accumulator");
  return *accumulator;
}

} // namespace kiln::eager
