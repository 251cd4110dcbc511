#pragma once

#include "lib/Compiler/Codegen/Gpu/Panel.h"
#include "lib/Compiler/Codegen/Gpu/SplitSums.h"

namespace kiln::codegen::gpu {

/// A product in rounds, each of which multiplies one pair of panels while the
/// next pair arrives. The sums then pass through shared memory, so that slices
/// can be added and neighbouring threads store neighbouring results.
class TunedProduct {
public:
  /// Absent unless `tuning` suits the product, whose loops have been merged.
  static std::optional<TunedProduct>
  create(const transforms::Contraction &product, const Tuning &tuning);

  int64_t threads() const { return tuning.tile.warps() * kWarp; }
  int64_t sharedBytes() const;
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

private:
  class Emission;

  TunedProduct(const transforms::Contraction &product, const Tuning &tuning);

  int64_t tileSize() const { return tuning.tile.rows * tuning.tile.columns; }
  /// The padding spreads a fragment's rows over the banks.
  int64_t pitchOfSums() const { return tuning.tile.columns + 8; }
};

} // namespace kiln::codegen::gpu
