#pragma once

#include "dialects/exec/Exec.h"
#include "lib/Compiler/Codegen/Common/Emitter.h"
#include "lib/Compiler/Codegen/Common/Target.h"

namespace kiln::codegen {

/// Replaces a kernel by a `KilnKernel` of the same name.
mlir::LogicalResult emitKernel(exec::KernelOp kernel, const Target &target,
                               Globals &globals);

} // namespace kiln::codegen
