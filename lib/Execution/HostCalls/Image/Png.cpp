#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Image/Codecs.h"

#include <png.h>

namespace kiln::host {
namespace {

/// Owns libpng's state, and turns its `longjmp` into an exception.
class Png {
public:
  explicit Png(bool isReader)
      : png((isReader ? png_create_read_struct : png_create_write_struct)(
            PNG_LIBPNG_VER_STRING, this, onError,
            [](png_structp, png_const_charp) {})),
        info(png_create_info_struct(png)), isReader(isReader) {
    if (!png)
      throw std::bad_alloc();
  }
  Png(const Png &) = delete;
  Png &operator=(const Png &) = delete;
  ~Png() {
    if (isReader)
      png_destroy_read_struct(&png, &info, nullptr);
    else
      png_destroy_write_struct(&png, &info);
  }

  /// `steps` must create nothing that has a destructor.
  template <typename Steps> void run(Steps steps) {
    if (setjmp(png_jmpbuf(png)))
      fail("cannot ", isReader ? "decode" : "encode",
           " the PNG image: ", cause);
    steps();
  }

  png_structp png;
  png_infop info;

private:
  static void onError(png_structp png, png_const_charp message) {
    auto *self = static_cast<Png *>(png_get_error_ptr(png));
    std::snprintf(self->cause, sizeof self->cause, "%s", message);
    png_longjmp(png, 1);
  }

  bool isReader;
  char cause[200] = "";
};

void readBytes(png_structp png, png_bytep to, size_t count) {
  auto &rest = *static_cast<std::string_view *>(png_get_io_ptr(png));
  if (count > rest.size())
    png_error(png, "it is cut short");
  rest.remove_prefix(rest.copy(reinterpret_cast<char *>(to), count));
}

void writeBytes(png_structp png, png_bytep from, size_t count) {
  static_cast<std::string *>(png_get_io_ptr(png))
      ->append(reinterpret_cast<char *>(from), count);
}

void requestChannels(png_structp png, png_infop info, int channels) {
  int type = png_get_color_type(png, info),
      depth = png_get_bit_depth(png, info);
  bool hasAlpha = type & PNG_COLOR_MASK_ALPHA,
       isGrey = !(type & PNG_COLOR_MASK_COLOR);
  bool hasTransparency = png_get_valid(png, info, PNG_INFO_tRNS);
  if (channels == 0)
    channels = type == PNG_COLOR_TYPE_PALETTE ? 3 + hasTransparency
                                              : png_get_channels(png, info);

  if (channels % 2 == 1)
    png_set_strip_alpha(png);
  else if (!hasAlpha && hasTransparency)
    png_set_tRNS_to_alpha(png);
  else if (!hasAlpha)
    png_set_add_alpha(png, (1 << depth) - 1, PNG_FILLER_AFTER);

  if (type == PNG_COLOR_TYPE_PALETTE)
    png_set_palette_to_rgb(png);
  if (isGrey && depth < 8)
    png_set_expand_gray_1_2_4_to_8(png);
  if (channels < 3 && !isGrey)
    png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
  if (channels >= 3 && isGrey)
    png_set_gray_to_rgb(png);
}

} // namespace

Tensor decodePng(std::string_view bytes, int channels, bool keep16Bits) {
  Png reader(/*isReader=*/true);
  png_structp png = reader.png;
  png_infop info = reader.info;
  int passes = 1;
  reader.run([&] {
    png_set_read_fn(png, &bytes, readBytes);
    png_read_info(png, info);
    requestChannels(png, info, channels);
    if (keep16Bits)
      png_set_swap(png);
    else
      png_set_strip_16(png);
    png_set_packing(png);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  });
  int64_t height = png_get_image_height(png, info);
  Tensor image = newImage(
      png_get_bit_depth(png, info) == 16 ? DType::UInt16 : DType::UInt8, height,
      png_get_image_width(png, info), png_get_channels(png, info));
  auto *pixels = static_cast<png_bytep>(image.mutableData());
  reader.run([&] {
    for (int pass = 0; pass < passes; ++pass)
      for (int64_t row = 0; row < height; ++row)
        png_read_row(png, pixels + row * (image.byteSize() / height), nullptr);
    png_read_end(png, info);
  });
  return image;
}

std::string encodePng(const void *pixels, DType dtype, const Shape &shape,
                      int compression) {
  constexpr int kColourTypes[] = {PNG_COLOR_TYPE_GRAY,
                                  PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                  PNG_COLOR_TYPE_RGB_ALPHA};
  int64_t height = shape[0], width = shape[1], channels = shape[2];
  if (channels < 1 || channels > 4 || std::max(height, width) > INT32_MAX)
    fail("a PNG image cannot have shape ", toString(shape));
  std::string bytes;
  Png writer(/*isReader=*/false);
  png_structp png = writer.png;
  writer.run([&] {
    png_set_write_fn(png, &bytes, writeBytes, [](png_structp) {});
    png_set_compression_level(png, compression);
    png_set_compression_mem_level(png, 9);
    png_set_IHDR(png, writer.info, width, height, 8 * sizeOf(dtype),
                 kColourTypes[channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, writer.info);
    png_set_swap(png);
    for (int64_t row = 0; row < height; ++row)
      png_write_row(png, static_cast<png_const_bytep>(pixels) +
                             row * width * channels * sizeOf(dtype));
    png_write_end(png, nullptr);
  });
  return bytes;
}

} // namespace kiln::host
