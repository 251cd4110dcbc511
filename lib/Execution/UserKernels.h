#pragma once

#include "lib/Model/Graph/UserOp.h"
#include "runtime/HostSite.h"
#include "runtime/Program.h"
#include "runtime/ResourceManager.h"

namespace kiln::execution {

/// For a site whose callee is `model::kUserCallee`. The kernel of a stateful op
/// is kept in `resources`, so that all the programs of a session share it.
runtime::HostCallSite bindUserKernel(const runtime::HostSite &site,
                                     runtime::ResourceManager &resources);

} // namespace kiln::execution
