// WAV files of 16-bit PCM samples, which are all that TensorFlow reads.

#pragma once

#include "kiln/Tensor.h"

namespace kiln::host {

struct Audio {
  /// [frames, channels] floats, in [-1, 1].
  Tensor samples;
  int32_t rate;
};

Audio decodeWav(std::string_view bytes);
std::string encodeWav(const Audio &audio);

} // namespace kiln::host
