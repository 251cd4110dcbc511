// Each family of host calls is a library, which a compiled model carries and
// loads only if it makes one of them.

#pragma once

#include "lib/Execution/HostCalls/HostCalls.h"

namespace kiln::compiled {

/// A library's name is this, the family's, and ".so.0".
constexpr std::string_view kHostLibraryPrefix = "libkiln-host-";

struct HostRequest {
  const runtime::HostSite &site;
  runtime::ResourceManager &resources;
  const std::vector<std::string> &readable, &writable;
};

/// A library's only entry, which is false for a call of another family. It
/// throws `Error`.
extern "C" bool kilnBindHostCall(const HostRequest &request,
                                 runtime::HostCallSite &bound);

} // namespace kiln::compiled
