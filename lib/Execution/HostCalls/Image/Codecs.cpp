#include "lib/Execution/HostCalls/Image/Codecs.h"

#include "lib/Execution/HostCalls/Arguments.h"

namespace kiln::host {

Tensor newImage(DType dtype, int64_t height, int64_t width, int64_t channels) {
  constexpr int64_t kMaxPixels = 1 << 29;
  if (height < 1 || width < 1 || height * width >= kMaxPixels)
    fail("an image cannot be ", width, " by ", height, " pixels");
  return {dtype, {height, width, channels}};
}

} // namespace kiln::host
