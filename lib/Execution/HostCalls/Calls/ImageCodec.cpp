#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Image/Codecs.h"

#include <bit>

namespace kiln::host {
namespace {

template <typename From, typename To>
Tensor rescale(const Tensor &image, To factor) {
  Tensor result(dtypeOf<To>(), image.shape());
  std::ranges::transform(image.values<From>(),
                         result.mutableValues<To>().begin(),
                         [=](From sample) -> To { return sample * factor; });
  return result;
}

/// The image with its samples scaled to the range of a dtype at least as wide.
/// TensorFlow repeats a byte of a PNG image, and shifts one of any other.
Tensor widenSamples(const Tensor &image, DType dtype, bool isPng = false) {
  if (image.dtype() == dtype)
    return image;
  if (dtype == DType::UInt16)
    return rescale<uint8_t, uint16_t>(image, isPng ? 257 : 256);
  return image.dtype() == DType::UInt8 ? rescale<uint8_t>(image, 1.0f / 255)
                                       : rescale<uint16_t>(image, 1.0f / 65535);
}

JpegDecoding jpegDecoding(const Call &call) {
  if (!call.attributes.has("ratio"))
    return {};
  int ratio = integerIn(call, "ratio", 1, 8);
  if (!std::has_single_bit<unsigned>(ratio))
    fail("ratio must be 1, 2, 4 or 8, not ", ratio);
  return {.ratio = ratio,
          .fancyUpscaling = call.attributes.flag("fancy_upscaling"),
          .accurateDct =
              choiceOf(call, "dct_method",
                       {"", "INTEGER_FAST", "INTEGER_ACCURATE"}) == 2,
          .acceptTruncated = call.attributes.flag("try_recover_truncated")};
}

bool isGif(const Call &call) {
  return call.scalar<std::string>(0).starts_with("GIF8");
}

/// As in TensorFlow, the contents decide the format, and not the op. Gives a
/// GIF image's first `limit` frames, and any other image as one frame.
Tensor decodeFrames(const Call &call, int64_t limit = INT64_MAX) {
  const auto &bytes = call.scalar<std::string>(0);
  int channels =
      call.attributes.has("channels") ? call.attributes.integer("channels") : 3;
  DType dtype = call.resultTypes[0];
  Tensor image;
  if (isGif(call)) {
    if (channels != 0 && channels != 3)
      fail("a GIF image cannot be decoded to ", channels, " channels");
    return widenSamples(decodeGif(bytes, limit), dtype);
  }
  if (bytes.starts_with("\x89PNG"))
    image = widenSamples(decodePng(bytes, channels, dtype != DType::UInt8),
                         dtype == DType::UInt8 ? dtype : DType::UInt16,
                         /*isPng=*/true);
  else if (bytes.starts_with("\xff\xd8\xff"))
    image = decodeJpeg(bytes, channels, jpegDecoding(call));
  else if (bytes.starts_with("BM"))
    image = decodeBmp(bytes, channels);
  else
    fail("the contents are not a PNG, JPEG, BMP or GIF image");
  const Shape &shape = image.shape();
  return withShape(widenSamples(image, dtype),
                   {1, shape[0], shape[1], shape[2]});
}

Tensors onlyFrame(const Tensor &frames) {
  const Shape &shape = frames.shape();
  if (shape[0] != 1)
    fail("the image is an animation of ", shape[0],
         " frames; use DecodeGif or DecodeImage");
  return {withShape(frames, Shape(shape.begin() + 1, shape.end()))};
}

Tensors encodePngs(const Call &call) {
  const Tensor &images = call.input(0);
  int compression = integerIn(call, "compression", -1, 9);
  auto split = images.shape().end() - 3;
  Tensor result(DType::String, Shape(images.shape().begin(), split));
  const char *pixels = bytesOf(images).data();
  for (std::string &bytes : result.mutableValues<std::string>()) {
    bytes =
        encodePng(pixels, images.dtype(), Shape(split, split + 3), compression);
    pixels += images.byteSize() / result.size();
  }
  return {result};
}

Tensors encodeAsJpeg(const Call &call) {
  const Attributes &attributes = call.attributes;
  int64_t channels = call.input(0).shape().back();
  if (size_t format = choiceOf(call, "format", {"", "grayscale", "rgb"});
      format && channels != (format == 1 ? 1 : 3))
    fail("the format ", attributes.text("format"), " cannot have ", channels,
         " channels");
  JpegEncoding options{
      .quality = static_cast<int>(integerIn(call, "quality", 0, 100)),
      .progressive = attributes.flag("progressive"),
      .optimizeSize = attributes.flag("optimize_size"),
      .chromaDownsampling = attributes.flag("chroma_downsampling"),
      .densityPerInch = choiceOf(call, "density_unit", {"in", "cm"}) == 0,
      .xDensity = static_cast<int>(attributes.integer("x_density")),
      .yDensity = static_cast<int>(attributes.integer("y_density")),
      .xmp = attributes.text("xmp_metadata")};
  return {scalarOf(encodeJpeg(call.input(0), options))};
}

} // namespace

void addImageCodecCalls(Registry &registry) {
  for (const char *name : {"DecodePng", "DecodeJpeg", "DecodeBmp"})
    registry[name] = [](const Call &call) {
      return onlyFrame(decodeFrames(call));
    };
  registry["DecodeImage"] = [](const Call &call) {
    return onlyFrame(decodeFrames(call, 1));
  };
  registry["DecodeGif"] = [](const Call &call) {
    return Tensors{decodeFrames(call)};
  };
  registry["DecodeFrames"] = [](const Call &call) {
    return Tensors{decodeFrames(call), scalarOf<int64_t>(isGif(call) ? 4 : 3)};
  };
  registry["EncodePng"] = encodePngs;
  registry["EncodeJpeg"] = encodeAsJpeg;
}

} // namespace kiln::host
