#pragma once

#include "dialects/exec/Exec.h"
#include "dialects/tf/TF.h"

#include "mlir/Pass/Pass.h"

namespace kiln::lowering {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lib/Compiler/Lowering/Passes.h.inc"

} // namespace kiln::lowering
