// Reading and updating the slices of a tensor that a tensor of indices names.

#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// Gives an element's new value from its old one and an update.
using Combine = llvm::function_ref<Scalar(const Scalar &, const Scalar &)>;

/// The `Combine` under which the last update wins.
inline Scalar replace(const Scalar &, const Scalar &update) { return update; }

/// What becomes of an index that is out of range. One that is ignored updates
/// nothing, and reads zeros.
enum class BadIndices { Fail, Ignore };

/// Reads TensorFlow's attribute `bad_indices_policy`.
BadIndices badIndicesPolicy(llvm::StringRef name);

/// Inside an `ElementFn`: whether the integer `index` is in [0, size).
Scalar isWithin(TensorBuilder &b, const Scalar &index, const Dim &size);
/// Inside an `ElementFn`: `index`, after failing the run unless it is in
/// [0, size). A failure gives zero, so `size` must not be zero.
Dim checkedIndex(TensorBuilder &b, const Scalar &index, const Dim &size,
                 const Dim &position);

/// `destination`, cast to the dtype in which to accumulate `updates`. It is
/// left as it is if it is much larger than the updates, because the cast would
/// copy all of it, whereas the scatter works in place.
Tensor widenToAdd(const Tensor &destination, const Tensor &indices,
                  const Tensor &updates);

/// Combines row `indices[i...]` of `destination` with `updates[i...]`, in the
/// order of the indices. `updates` may also be one scalar for all elements.
Tensor scatterRows(TensorBuilder &b, const Tensor &destination,
                   const Tensor &indices, const Tensor &updates,
                   Combine combine, BadIndices policy = BadIndices::Fail);

/// The same, where the last axis of `indices` holds the leading coordinates of
/// a slice. A vector of indices names rows.
Tensor scatterNd(TensorBuilder &b, const Tensor &destination,
                 const Tensor &indices, const Tensor &updates, Combine combine,
                 BadIndices policy = BadIndices::Fail);

/// The slices whose leading coordinates are along the last axis of `indices`.
Tensor gatherNd(TensorBuilder &b, const Tensor &params, const Tensor &indices,
                BadIndices policy = BadIndices::Fail);

} // namespace kiln::lowering
