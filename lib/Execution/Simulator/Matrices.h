// What the matrix instructions of PTX compute. Each takes the registers of all
// the lanes of a warp.

#pragma once

#include "runtime/Gpu/Cuda.h"
#include "runtime/Gpu/Simulated.h"

namespace kiln::sim {

using WarpFragments = std::array<Fragments *, runtime::cuda::kWarpSize>;

/// `mma.sync`, with A by rows and B by columns. As tensor cores do, it ignores
/// the bits that TF32 lacks, and rounds each sum towards zero.
void multiplyFragments(MatrixForm form, const WarpFragments &warp);

/// The exchange of `ldmatrix.x4`. On entry each lane has in `a` the row whose
/// address it gave, and on return its part of each of the four matrices.
void distributeRows(bool transposes, const WarpFragments &warp);

} // namespace kiln::sim
