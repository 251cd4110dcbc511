#pragma once

#include "kiln/TensorSpec.h"

namespace kiln::runtime {

/// Whether `shape` fits `pattern`, in which a negative size is any size.
inline bool admits(std::span<const int64_t> pattern, const Shape &shape) {
  return std::ranges::equal(pattern, shape, [](int64_t wanted, int64_t size) {
    return wanted < 0 || wanted == size;
  });
}

/// Throws InvalidArgument unless `tensor` is what an input takes.
void checkFeed(const TensorSpec &spec, const Tensor &tensor);

} // namespace kiln::runtime
