#pragma once

#include "dialects/exec/Exec.h"
#include "lib/Execution/HostCalls/HostCalls.h"

namespace kiln::jit {

/// Tensors among its attributes hold `contextOwner`. Throws `Error`.
host::Site siteOf(exec::HostCallOp op,
                  const std::shared_ptr<const void> &contextOwner);

} // namespace kiln::jit
