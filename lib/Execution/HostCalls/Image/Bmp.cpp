#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Image/Codecs.h"

namespace kiln::host {
namespace {

template <typename T> int64_t fieldAt(std::string_view bytes, size_t offset) {
  T value = 0;
  if (bytes.size() < offset + sizeof value)
    fail("the BMP image is cut short");
  bytes.copy(reinterpret_cast<char *>(&value), sizeof value, offset);
  return value;
}

} // namespace

/// As in TensorFlow, one byte a pixel is grey, whatever the palette says.
Tensor decodeBmp(std::string_view bytes, int channels) {
  constexpr int64_t kUncompressed = 0, kBitFields = 3;
  int64_t start = fieldAt<uint32_t>(bytes, 10),
          width = fieldAt<int32_t>(bytes, 18),
          signedHeight = fieldAt<int32_t>(bytes, 22),
          bits = fieldAt<uint16_t>(bytes, 28),
          compression = fieldAt<uint32_t>(bytes, 30);
  if ((bits != 8 && bits != 24 && bits != 32) ||
      (compression != kUncompressed && compression != kBitFields))
    fail("a BMP image must be uncompressed, with 8, 24 or 32 bits a pixel");
  int64_t stored = bits / 8, height = std::abs(signedHeight);
  if (channels == 1 && stored != 1)
    fail("a BMP image in colour cannot be decoded to 1 channel");
  channels = channels ? channels : stored;
  Tensor image = newImage(DType::UInt8, height, width, channels);
  int64_t rowSize = (width * stored + 3) / 4 * 4;
  if (start + height * rowSize > std::ssize(bytes))
    fail("the BMP image is cut short");

  auto to = image.mutableValues<uint8_t>().begin();
  for (int64_t y = 0; y < height; ++y) {
    const char *row =
        &bytes[start + (signedHeight < 0 ? y : height - 1 - y) * rowSize];
    for (const char *pixel = row; pixel < row + width * stored;
         pixel += stored) {
      for (int colour = 0; colour < std::min(channels, 3); ++colour)
        *to++ = pixel[stored == 1 ? 0 : 2 - colour];
      if (channels == 4)
        *to++ = stored == 4 ? pixel[3] : 255;
    }
  }
  return image;
}

} // namespace kiln::host
