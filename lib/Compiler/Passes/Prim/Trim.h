#pragma once

#include "dialects/prim/Prim.h"

namespace kiln::transforms {

/// Shrinks a map to the elements that are read, if along some axis those are
/// few: one token of a sequence, or every other pixel. Its own loads then read
/// less, so trimming maps from last to first carries that back through a model.
void trim(prim::MapOp map);

} // namespace kiln::transforms
