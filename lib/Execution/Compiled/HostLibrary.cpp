#include "lib/Execution/Compiled/HostLibrary.h"

namespace kiln::host {
void KILN_ADD_CALLS(Registry &registry);
} // namespace kiln::host

namespace kiln::compiled {

bool kilnBindHostCall(const HostRequest &request,
                      runtime::HostCallSite &bound) {
  static const host::Registry registry = [] {
    host::Registry calls;
    host::KILN_ADD_CALLS(calls);
    return calls;
  }();
  if (!registry.contains(request.site.callee))
    return false;
  bound = host::bind(request.site,
                     {request.resources, {request.readable, request.writable}},
                     registry);
  return true;
}

} // namespace kiln::compiled
