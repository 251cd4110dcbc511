#include "lib/Execution/Compiled/HostLibrary.h"

namespace kiln::compiled {

void kilnBindHostCall(const HostRequest &request,
                      runtime::HostCallSite &bound) {
  bound = host::bind(request.site,
                     {request.resources, {request.readable, request.writable}});
}

} // namespace kiln::compiled
