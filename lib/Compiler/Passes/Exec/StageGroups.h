#pragma once

#include "dialects/prim/Prim.h"

namespace kiln::transforms {

/// Stages that become one kernel, which can stand where the last of them is.
struct StageGroup {
  llvm::SmallVector<prim::LoopsOp, 1> stages;
  /// How many leading loops the stages share and are stitched along, or zero.
  size_t rows = 0;
};

/// Partitions the stages of a block. A reduction along memory takes the
/// neighbours that work on the same rows, and banded stages go together; any
/// other stage stands alone.
llvm::SmallVector<StageGroup> groupStages(mlir::Block &block);

} // namespace kiln::transforms
