#include "kiln/Ops.h"

#include "kiln/EagerSession.h"

namespace kiln {

Ops::Ops() : Ops(EagerSession::getDefault()) {}

Ops Ops::withName(std::string name) const {
  Ops copy = *this;
  copy.opName = std::move(name);
  return copy;
}

Ops Ops::withSubScope(const std::string &scope) const {
  Ops copy = *this;
  if (!scope.empty())
    copy.prefix += scope + "/";
  return copy;
}

Ops Ops::withDevice(std::string device) const {
  Ops copy = *this;
  copy.device = std::move(device);
  return copy;
}

Ops Ops::withControlInputs(const std::vector<Operation> &predecessors) const {
  Ops copy = *this;
  copy.controlInputs.insert(copy.controlInputs.end(), predecessors.begin(),
                            predecessors.end());
  return copy;
}

OperationBuilder Ops::opBuilder(const std::string &type) const {
  OperationBuilder builder = target->opBuilder(
      type,
      prefix.empty() ? opName : prefix + (opName.empty() ? type : opName));
  if (!device.empty())
    builder.setDevice(device);
  for (const Operation &predecessor : controlInputs)
    builder.addControlInput(predecessor);
  return builder;
}

} // namespace kiln
