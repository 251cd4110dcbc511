#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Image/Codecs.h"

#include <csetjmp>
#include <cstdio>

// These need <cstdio> first.
#include <jerror.h>
#include <jpeglib.h>

namespace kiln::host {
namespace {

/// Owns libjpeg's state, and turns its errors into exceptions.
template <typename State> class Jpeg : jpeg_error_mgr {
public:
  explicit Jpeg(bool acceptTruncated = false)
      : acceptTruncated(acceptTruncated) {
    state.err = jpeg_std_error(this);
    error_exit = [](j_common_ptr common) {
      std::longjmp(of(common).escape, 1);
    };
    emit_message = [](j_common_ptr common, int) {
      if (common->err->msg_code == JWRN_JPEG_EOF && !of(common).acceptTruncated)
        common->err->error_exit(common);
    };
  }
  Jpeg(const Jpeg &) = delete;
  Jpeg &operator=(const Jpeg &) = delete;
  ~Jpeg() { jpeg_destroy(common()); }

  /// `steps` must create nothing that has a destructor.
  template <typename Steps> void run(Steps steps) {
    if (setjmp(escape)) {
      char cause[JMSG_LENGTH_MAX];
      format_message(common(), cause);
      fail("cannot ", state.is_decompressor ? "decode" : "encode",
           " the JPEG image: ", cause);
    }
    steps();
  }

  State state{};

private:
  static Jpeg &of(j_common_ptr common) {
    return *static_cast<Jpeg *>(common->err);
  }
  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(&state); }

  bool acceptTruncated;
  std::jmp_buf escape;
};

/// Adobe's files store the inks inverted.
Tensor cmykToRgb(const Tensor &inks, bool isInverted) {
  Tensor image(DType::UInt8, {inks.shape()[0], inks.shape()[1], 3});
  std::span<const uint8_t> from = inks.values<uint8_t>();
  auto light = [&](size_t i) { return isInverted ? from[i] : 255 - from[i]; };
  auto to = image.mutableValues<uint8_t>().begin();
  for (size_t pixel = 0; pixel < from.size(); pixel += 4)
    for (size_t channel = 0; channel < 3; ++channel)
      *to++ = light(pixel + channel) * light(pixel + 3) / 255;
  return image;
}

void configure(jpeg_compress_struct &state, const JpegEncoding &options) {
  jpeg_set_defaults(&state);
  state.optimize_coding = options.optimizeSize;
  state.density_unit = options.densityPerInch ? 1 : 2;
  state.X_density = options.xDensity;
  state.Y_density = options.yDensity;
  jpeg_set_quality(&state, options.quality, /*force_baseline=*/TRUE);
  if (options.progressive)
    jpeg_simple_progression(&state);
  if (!options.chromaDownsampling)
    state.comp_info[0].h_samp_factor = state.comp_info[0].v_samp_factor = 1;
}

/// Collects what libjpeg writes.
struct Destination : jpeg_destination_mgr {
  Destination() {
    init_destination = [](j_compress_ptr state) { grow(state); };
    empty_output_buffer = grow;
    term_destination = [](j_compress_ptr state) {
      auto &self = *static_cast<Destination *>(state->dest);
      self.bytes.resize(self.bytes.size() - self.free_in_buffer);
    };
  }

  static boolean grow(j_compress_ptr state) {
    auto &self = *static_cast<Destination *>(state->dest);
    size_t used = self.bytes.size();
    self.bytes.resize(2 * used + 4096);
    self.next_output_byte = reinterpret_cast<JOCTET *>(&self.bytes[used]);
    self.free_in_buffer = self.bytes.size() - used;
    return TRUE;
  }

  std::string bytes;
};

} // namespace

Tensor decodeJpeg(std::string_view bytes, int channels,
                  const JpegDecoding &options) {
  if (channels == 4)
    fail("a JPEG image cannot be decoded to 4 channels");
  Jpeg<jpeg_decompress_struct> reader(options.acceptTruncated);
  jpeg_decompress_struct &state = reader.state;
  reader.run([&] {
    jpeg_create_decompress(&state);
    jpeg_mem_src(&state, reinterpret_cast<const JOCTET *>(bytes.data()),
                 bytes.size());
    jpeg_read_header(&state, /*require_image=*/TRUE);
    if (channels == 1 || (channels == 0 && state.num_components == 1))
      state.out_color_space = JCS_GRAYSCALE;
    else if (state.out_color_space != JCS_CMYK)
      state.out_color_space = JCS_RGB;
    state.scale_num = 1;
    state.scale_denom = options.ratio;
    state.do_fancy_upsampling = options.fancyUpscaling;
    state.dct_method = options.accurateDct ? JDCT_ISLOW : JDCT_IFAST;
    jpeg_calc_output_dimensions(&state);
  });
  Tensor image = newImage(DType::UInt8, state.output_height, state.output_width,
                          state.output_components);
  uint8_t *pixels = image.mutableValues<uint8_t>().data();
  reader.run([&] {
    jpeg_start_decompress(&state);
    while (state.output_scanline < state.output_height) {
      JSAMPROW row =
          pixels + image.size() / state.output_height * state.output_scanline;
      jpeg_read_scanlines(&state, &row, 1);
    }
    jpeg_finish_decompress(&state);
  });
  return state.out_color_space == JCS_CMYK
             ? cmykToRgb(image, state.saw_Adobe_marker)
             : image;
}

std::string encodeJpeg(const Tensor &image, const JpegEncoding &options) {
  int64_t height = image.shape()[0], width = image.shape()[1],
          channels = image.shape()[2];
  if ((channels != 1 && channels != 3) ||
      std::max(height, width) > JPEG_MAX_DIMENSION)
    fail("a JPEG image cannot have shape ", toString(image.shape()));
  std::string xmp =
      std::string("http://ns.adobe.com/xap/1.0/") + '\0' + options.xmp;
  auto *pixels = const_cast<uint8_t *>(image.values<uint8_t>().data());
  Destination destination;
  Jpeg<jpeg_compress_struct> writer;
  jpeg_compress_struct &state = writer.state;
  writer.run([&] {
    jpeg_create_compress(&state);
    state.dest = &destination;
    state.image_height = height;
    state.image_width = width;
    state.input_components = channels;
    state.in_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    configure(state, options);
    jpeg_start_compress(&state, /*write_all_tables=*/TRUE);
    if (!options.xmp.empty())
      jpeg_write_marker(&state, JPEG_APP0 + 1,
                        reinterpret_cast<const JOCTET *>(xmp.data()),
                        xmp.size());
    while (state.next_scanline < height) {
      JSAMPROW row = pixels + width * channels * state.next_scanline;
      jpeg_write_scanlines(&state, &row, 1);
    }
    jpeg_finish_compress(&state);
  });
  return std::move(destination.bytes);
}

} // namespace kiln::host
