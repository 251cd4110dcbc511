#pragma once

#include "kiln/Tensor.h"

#include <string_view>

namespace kiln::formats {

/// Decodes the bytes of a `.npy` file. If there is an `owner` to keep them
/// alive, the tensor may use them in place. Errors give only the cause.
Tensor decodeNpy(std::string_view bytes, std::shared_ptr<const void> owner);

/// A `.npy` file in two parts, so that numbers need not be copied.
struct EncodedNpy {
  std::string head;
  /// Points into the tensor.
  std::string_view tail;
};

/// Throws if a string ends in a zero byte, which NumPy takes for padding.
EncodedNpy encodeNpy(const Tensor &tensor);

} // namespace kiln::formats
