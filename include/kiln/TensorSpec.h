#pragma once

#include "kiln/Tensor.h"

#include <optional>
#include <string>

namespace kiln {

/// What a model declares about one of its tensors.
struct TensorSpec {
  std::string name = {};
  /// Always known for an input.
  std::optional<DType> dtype = {};
  /// Absent if the rank is unknown. A size of -1 is unknown.
  std::optional<Shape> shape = {};
};

} // namespace kiln
