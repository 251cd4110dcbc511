#pragma once

#include "dialects/exec/Exec.h"
#include "runtime/HostSite.h"

namespace kiln::compiler {

/// Throws `Error`.
runtime::HostSite siteOf(exec::HostCallOp op);

} // namespace kiln::compiler
