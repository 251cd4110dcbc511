// Rectangular parts of tensors, in which checkpoints keep partitioned
// variables.

#pragma once

#include "kiln/Tensor.h"

#include <optional>

namespace kiln::formats {

/// The part of one dimension that a slice covers.
struct Extent {
  bool operator==(const Extent &) const = default;

  int64_t start = 0;
  /// -1 for the whole dimension.
  int64_t length = -1;
};
using Extents = std::vector<Extent>;

/// A slice, with the shape of the tensor that it is part of.
struct SliceSpec {
  Shape shape;
  Extents extents;
};

/// Parses the form that `SaveV2` and `RestoreV2` take, as in "200 2 100,50:-".
SliceSpec parseSliceSpec(const std::string &text);

/// The key under which a checkpoint's index holds this slice of tensor `name`.
/// It starts with a zero byte.
std::string sliceKey(std::string_view name, std::span<const Extent> extents);

/// `extents` with each length spelled out, or nullopt if they do not lie within
/// `shape`. The functions below take only resolved extents.
std::optional<Extents> resolve(Extents extents, const Shape &shape);

Shape sizesOf(const Extents &extents);
Extents intersect(Extents a, const Extents &b);

/// Copies the elements that two slices of one tensor have in common.
void copyOverlap(const Tensor &source, const Extents &from, Tensor &target,
                 const Extents &to);

} // namespace kiln::formats
