#pragma once

#include "kiln/Tensor.h"

#include <string_view>

namespace kiln::formats {

/// TensorFlow's limit.
constexpr size_t kMaxRank = 254;

/// Describes a tensor in a message, as "float32[2,3]".
std::string describe(DType dtype, const Shape &shape);

/// Throws ResourceExhausted if `count` items of `itemSize` bytes exceed the
/// memory limit. For sizes that a file claims but need not contain.
void expectFitsInMemory(uint64_t count, uint64_t itemSize);

/// The numbers or bools in `bytes`, which are little-endian and row-major. The
/// tensor uses them in place if there is an `owner` to keep them alive. Throws
/// DataLoss unless there are exactly enough.
Tensor tensorFromBytes(DType dtype, Shape shape, std::string_view bytes,
                       std::shared_ptr<const void> owner);

/// Removes `count` varints from the front of `bytes`: the lengths that come
/// first in an encoded string tensor. Throws DataLoss if they are not there.
std::vector<uint64_t> takeStringLengths(std::string_view &bytes, int64_t count);

/// Cuts `bytes` into one string for each element of `shape`. Throws DataLoss
/// unless `lengths` add up to their size.
Tensor tensorFromStrings(Shape shape, std::span<const uint64_t> lengths,
                         std::string_view bytes);

} // namespace kiln::formats
