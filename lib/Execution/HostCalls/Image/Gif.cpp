#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Image/Codecs.h"

#include <gif_lib.h>

namespace kiln::host {
namespace {

int readBytes(GifFileType *file, GifByteType *into, int count) {
  auto &rest = *static_cast<std::string_view *>(file->UserData);
  // Some writers leave out the byte that ends the file.
  if (rest.empty() && count == 1)
    rest = ";";
  size_t copied = rest.copy(reinterpret_cast<char *>(into), count);
  rest.remove_prefix(copied);
  return static_cast<int>(copied);
}

/// Draws a frame on `canvas`, as far as it fits.
void draw(GifFileType &file, int number, std::span<uint8_t> canvas,
          int64_t width) {
  const SavedImage &frame = file.SavedImages[number];
  const GifImageDesc &box = frame.ImageDesc;
  const ColorMapObject *palette = box.ColorMap ? box.ColorMap : file.SColorMap;
  if (!palette)
    fail("frame ", number, " of the GIF image has no palette");
  GraphicsControlBlock control{};
  DGifSavedExtensionToGCB(&file, number, &control);
  int64_t height = std::ssize(canvas) / 3 / width;
  for (int64_t y = 0; y < std::min<int64_t>(box.Height, height - box.Top); ++y)
    for (int64_t x = 0; x < std::min<int64_t>(box.Width, width - box.Left);
         ++x) {
      int index = frame.RasterBits[y * box.Width + x];
      if (index == control.TransparentColor)
        continue;
      if (index >= palette->ColorCount)
        fail("frame ", number,
             " of the GIF image has a colour outside its palette");
      auto [red, green, blue] = palette->Colors[index];
      std::ranges::copy(std::array{red, green, blue},
                        &canvas[((box.Top + y) * width + box.Left + x) * 3]);
    }
}

} // namespace

/// As in TensorFlow, the canvas is as large as the largest frame, and each
/// frame is drawn over the one before, whatever its disposal method.
Tensor decodeGif(std::string_view bytes, int64_t limit) {
  int error = 0;
  auto close = [](GifFileType *file) { DGifCloseFile(file, nullptr); };
  std::unique_ptr<GifFileType, decltype(close)> file(
      DGifOpen(&bytes, readBytes, &error));
  if (!file || DGifSlurp(file.get()) != GIF_OK || file->ImageCount < 1) {
    const char *cause = GifErrorString(file ? file->Error : error);
    fail("the GIF image is damaged: ", cause ? cause : "it has no frames");
  }
  int64_t count = std::min<int64_t>(file->ImageCount, limit), height = 0,
          width = 0;
  for (const SavedImage &frame : std::span(file->SavedImages, count)) {
    height = std::max<int64_t>(height, frame.ImageDesc.Height);
    width = std::max<int64_t>(width, frame.ImageDesc.Width);
  }
  Tensor frames = newImage(DType::UInt8, count * height, width, 3);
  std::span pixels = frames.mutableValues<uint8_t>();
  for (int64_t i = 0, size = height * width * 3; i < count; ++i) {
    if (i > 0)
      std::ranges::copy(pixels.subspan((i - 1) * size, size),
                        &pixels[i * size]);
    draw(*file, static_cast<int>(i), pixels.subspan(i * size, size), width);
  }
  return withShape(frames, {count, height, width, 3});
}

} // namespace kiln::host
