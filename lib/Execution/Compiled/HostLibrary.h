// libkiln-host.so has the host calls, and the large libraries that they need.
// It is loaded only for a model that makes one.

#pragma once

#include "lib/Execution/HostCalls/HostCalls.h"

namespace kiln::compiled {

constexpr const char *kHostLibrary = "libkiln-host.so.0";

struct HostRequest {
  const runtime::HostSite &site;
  runtime::ResourceManager &resources;
  const std::vector<std::string> &readable, &writable;
};

/// The library's only entry. It throws `Error`.
extern "C" void kilnBindHostCall(const HostRequest &request,
                                 runtime::HostCallSite &bound);

} // namespace kiln::compiled
