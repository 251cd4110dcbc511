#include "lib/Execution/HostCalls/HostCalls.h"

namespace kiln::host {

void addCoreCalls(Registry &registry) {
  // String handles last for one run, so a string constant is made in each.
  registry["Const"] = [](const Call &call) {
    return std::vector{call.attributes.get<Tensor>("value")};
  };
}

} // namespace kiln::host
