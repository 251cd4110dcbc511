#pragma once

#include "lib/Compiler/Codegen/Gpu/Panel.h"
#include "lib/Compiler/Codegen/Gpu/SplitSums.h"

namespace kiln::codegen::gpu {

/// A product in rounds, each of which multiplies one pair of panels while the
/// next pair arrives. The sums then pass through shared memory, so that slices
/// can be added and neighbouring threads store neighbouring results.
struct TunedProduct {
  /// Absent unless `tuning` suits the product, whose loops have been merged.
  static std::optional<TunedProduct>
  create(const transforms::Contraction &product, const Tuning &tuning);

  TunedProduct(const transforms::Contraction &product, const Tuning &tuning);

  int64_t threads() const { return tuning.tile.warps() * kWarp; }
  int64_t tileSize() const { return tuning.tile.rows * tuning.tile.columns; }
  /// The padding spreads a fragment's rows over the banks.
  int64_t pitchOfSums() const { return tuning.tile.columns + 8; }
  int64_t bytesOfSums() const {
    return tuning.tile.slices * tuning.tile.rows * pitchOfSums() *
           int64_t{sizeof(float)};
  }
  int64_t sharedBytes() const {
    return std::max(2 * (panels[0].bytes() + panels[1].bytes()), bytesOfSums());
  }
  Dim scratchBytes() const {
    return split.scratchBytes(tileSize() * static_cast<int64_t>(sizeof(float)));
  }

  void operator()(BlockEmitter &b) const;

  transforms::Contraction product;
  Tuning tuning;
  std::array<Panel, 2> panels;
  /// The tiles in the batch, the rows and the columns.
  Dims grid;
  SplitSums split;
};

} // namespace kiln::codegen::gpu
