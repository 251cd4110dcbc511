// Images are tensors of shape [height, width, channels]. Asking a decoder for 0
// channels gives those of the file.

#pragma once

#include "kiln/Tensor.h"

namespace kiln::host {

/// Gives uint16 if the file has 16 bits a sample and `keep16Bits` is set, and
/// otherwise uint8.
Tensor decodePng(std::string_view bytes, int channels, bool keep16Bits);
/// `pixels` are uint8 or uint16. `compression` is zlib's level.
std::string encodePng(const void *pixels, DType dtype, const Shape &shape,
                      int compression);

struct JpegDecoding {
  int ratio = 1;
  bool fancyUpscaling = true;
  bool accurateDct = false;
  bool acceptTruncated = false;
};
Tensor decodeJpeg(std::string_view bytes, int channels,
                  const JpegDecoding &options);

struct JpegEncoding {
  int quality;
  bool progressive, optimizeSize, chromaDownsampling;
  bool densityPerInch;
  int xDensity, yDensity;
  std::string xmp;
};
std::string encodeJpeg(const Tensor &image, const JpegEncoding &options);

Tensor decodeBmp(std::string_view bytes, int channels);

/// The first `limit` frames, as [frames, height, width, 3].
Tensor decodeGif(std::string_view bytes, int64_t limit);

/// An image for a decoder to fill. Throws if it is empty or, as a damaged
/// header may claim, larger than TensorFlow accepts.
Tensor newImage(DType dtype, int64_t height, int64_t width, int64_t channels);

} // namespace kiln::host
