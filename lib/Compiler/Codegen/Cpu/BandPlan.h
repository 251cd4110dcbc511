// Chooses chains of stages to compute one band, or a few rows, at a time, so
// that the tensors between the stages stay in one core's cache. A chain's
// stages are its members, and the last of them is its root.

#pragma once

#include "dialects/prim/Prim.h"
#include "lib/Compiler/Codegen/Common/Target.h"

namespace kiln::codegen {

struct BandPlan {
  struct Member {
    /// How many rows of this member a band of `height` rows of the root needs.
    int64_t rowsFor(int64_t height) const {
      return stride * (height - 1) + last - first + 1;
    }

    prim::MapOp stage;
    /// The loops that a band takes one iteration of, such as the batch.
    llvm::SmallVector<size_t, 2> outerAxes;
    /// The loop that is cut into bands.
    size_t rowAxis = 0;
    /// Row r of the root needs the rows from `stride * r + first` to
    /// `stride * r + last`, some of which may be padding.
    int64_t stride = 1, first = 0, last = 0;
  };

  /// The root, and then the stages that only members read, last to first.
  llvm::SmallVector<Member> members;
  /// The root's rows in each band.
  int64_t height = 1;
};

/// The best plan that ends at `root`, if any is expected to save time.
std::optional<BandPlan> planBands(prim::MapOp root, const Target &target,
                                  int64_t workers);

} // namespace kiln::codegen
