#pragma once

#include "dialects/exec/Exec.h"

#include "mlir/Pass/Pass.h"

namespace kiln::transforms {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lib/Compiler/Passes/Passes.h.inc"

} // namespace kiln::transforms
