#include "kiln/ExecutionEnvironment.h"

#include "lib/Api/Graph/OperationImpl.h"

#include <utility>

namespace kiln {
namespace {

thread_local std::string innermostDevice;

} // namespace

const std::string &graph::scopedDevice() { return innermostDevice; }

DeviceScope::DeviceScope(std::string device)
    : outer(std::exchange(innermostDevice, std::move(device))) {}

DeviceScope::~DeviceScope() { innermostDevice = std::move(outer); }

OperationBuilder ExecutionEnvironment::opBuilder(std::string type,
                                                 std::string name) {
  admit(type);
  if (name.empty())
    name = type;
  return {*this, std::move(type), std::move(name)};
}

void ExecutionEnvironment::admit(const std::string &type) {
  if (!tf::findOpDef(type))
    throw Error(Code::NotFound,
                "there is no op of the type '" + type +
                    "'; docs/ops.md lists those that there are");
}

OperationBuilder::OperationBuilder(ExecutionEnvironment &environment,
                                   std::string type, std::string name)
    : environment(environment), spec{.type = std::move(type),
                                     .name = std::move(name),
                                     .device = innermostDevice} {
  // Enough for most ops.
  spec.inputs.reserve(4);
}

OperationBuilder &OperationBuilder::addInput(const Output &input) {
  spec.inputs.emplace_back(1, input);
  return *this;
}

OperationBuilder &OperationBuilder::addInputList(std::vector<Output> inputs) {
  spec.inputs.push_back(std::move(inputs));
  return *this;
}

OperationBuilder &
OperationBuilder::addControlInput(const Operation &predecessor) {
  spec.controlInputs.push_back(predecessor);
  return *this;
}

OperationBuilder &OperationBuilder::setDevice(std::string device) {
  spec.device = std::move(device);
  return *this;
}

OperationBuilder &OperationBuilder::setAttr(const std::string &name,
                                            AttrValue value) {
  spec.attrs.insert_or_assign(name, std::move(value));
  return *this;
}

Operation OperationBuilder::build() { return environment.build(spec); }

} // namespace kiln
