// The generated methods of `Ops`. There are hundreds, so each only points at
// its arguments and makes one call, which keeps this file quick to compile.

#include "lib/Api/Ops/Build.h"

namespace kiln {

// NOLINTNEXTLINE(misc-unused-using-decls): the generated code uses them.
using ops::buildOp, ops::onlyOutput;

#include "kiln/ops/Definitions.inc"

} // namespace kiln
