// Tensors as text, in TensorFlow's two layouts.

#pragma once

#include "kiln/Tensor.h"

namespace kiln::host {

/// As `StringFormat` does: `count` items from each end of each dimension. A
/// negative count shows everything.
std::string summariseEnds(const Tensor &tensor, int64_t count);

/// As `Print` does: the first `count` elements.
std::string summariseStart(const Tensor &tensor, int64_t count);

} // namespace kiln::host
