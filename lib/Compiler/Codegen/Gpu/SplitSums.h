// Where a kernel has too few results to fill the device, several blocks share
// the terms of each. They write their parts to scratch memory, and the last to
// arrive adds those up in a fixed order, so the sums are the same in every run.

#pragma once

#include "lib/Compiler/Codegen/Gpu/BlockEmitter.h"

namespace kiln::codegen::gpu {

/// A kernel that has more blocks than this does not split its sums.
constexpr int64_t kMaxSplitBlocks = 1024;

struct SplitSums {
  /// Each of `groups` sets of results can be cut into `pieces`, and is shared
  /// among at most `most` blocks.
  SplitSums(const Dim &groups, const Dim &pieces, int64_t most);

  Dim blocks() const { return groups * splits; }
  Dim scratchBytes(int64_t bytesPerBlock) const {
    return blocks() * min(splits - 1, 1) * bytesPerBlock;
  }

  /// If the sums are split, calls `publish`, and gives an i1 that is true in
  /// the last block of `group` to have done that. Otherwise it is true in all.
  /// Every thread of the block must reach it.
  mlir::Value arrive(BlockEmitter &b, const Dim &group,
                     llvm::function_ref<void()> publish) const;

  Dim groups, splits;
};

} // namespace kiln::codegen::gpu
