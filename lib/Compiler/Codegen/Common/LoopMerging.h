#pragma once

#include "dialects/prim/Prim.h"

namespace kiln::codegen {

/// Makes every access of a stage a flat offset, drops loops that run once, and
/// merges neighbouring loops that every access uses only as `i * extent + j`.
/// The stage's first `keep` loops stay as they are, as does an ordered loop.
void mergeLoops(prim::LoopsOp stage, size_t keep = 0);

} // namespace kiln::codegen
