#pragma once

#include "dialects/prim/Prim.h"

namespace kiln::codegen {

/// Makes every access of a stage a flat offset, drops loops that run once, and
/// joins neighbouring loops that all accesses walk as one. The stage's first
/// `keep` loops stay as they are, as does an ordered one.
void mergeLoops(prim::LoopsOp stage, size_t keep = 0);

} // namespace kiln::codegen
