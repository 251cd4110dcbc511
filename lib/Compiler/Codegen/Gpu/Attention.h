#pragma once

#include "lib/Compiler/Codegen/Gpu/TunedProduct.h"

namespace kiln::codegen::gpu {

/// A map that has `kAttentionAttr`. A block takes some queries through all the
/// keys, a tile at a time, with an online softmax: it keeps each query's
/// greatest score so far, and scales its sums down whenever that grows. So no
/// score reaches global memory.
class Attention {
public:
  /// The tile of scores.
  static constexpr Tile kTile{32, 64, 32, 2};

  /// Absent unless the map has the form that `gpu-fuse-attention` gives it, and
  /// `tuning` has `kTile` and float32 operands.
  static std::optional<Attention> create(prim::LoopsOp stage,
                                         const Tuning &tuning);

  int64_t threads() const { return scores.threads(); }
  Dim blocks() const { return results.split.blocks(); }

  void operator()(BlockEmitter &b) const;

  /// The queries by the keys, and their weights by the values.
  TunedProduct scores, results;
  prim::ReduceOp greatest, total;
};

} // namespace kiln::codegen::gpu
