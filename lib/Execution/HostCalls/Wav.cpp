#include "lib/Execution/HostCalls/Wav.h"

#include "lib/Execution/HostCalls/Arguments.h"

#include <cmath>
#include <utility>

namespace kiln::host {
namespace {

constexpr float kFullScale = 1 << 15;
constexpr uint16_t kPcm = 1, kBits = 16;

/// The start of the chunk "fmt ".
struct Format {
  uint16_t encoding, channels;
  uint32_t rate, bytesPerSecond;
  uint16_t bytesPerFrame, bits;
};

std::string_view takeBytes(std::string_view &bytes, size_t count) {
  if (bytes.size() < count)
    fail("the WAV file is cut short");
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

template <typename T> T take(std::string_view &bytes) {
  T value{};
  takeBytes(bytes, sizeof value)
      .copy(reinterpret_cast<char *>(&value), sizeof value);
  return value;
}

template <typename T> std::string asBytes(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof value};
}

std::string chunk(const char *name, const std::string &content) {
  if (content.size() > UINT32_MAX)
    fail("the audio is too long for a WAV file");
  return name + asBytes(static_cast<uint32_t>(content.size())) + content;
}

} // namespace

Audio decodeWav(std::string_view bytes) {
  if (std::string_view header = takeBytes(bytes, 12);
      !header.starts_with("RIFF") || !header.ends_with("WAVE"))
    fail("the contents are not a WAV file");
  Format format{};
  while (true) {
    std::string_view name = takeBytes(bytes, 4);
    std::string_view content = takeBytes(bytes, take<uint32_t>(bytes));
    bytes.remove_prefix(std::min(content.size() % 2, bytes.size()));
    if (name == "fmt ")
      format = take<Format>(content);
    if (name != "data")
      continue;
    if (format.encoding != kPcm || format.bits != kBits || !format.channels)
      fail("a WAV file must hold 16-bit PCM, not ", format.bits,
           " bits in encoding ", format.encoding);
    Tensor samples(DType::Float32, {std::ssize(content) / 2 / format.channels,
                                    format.channels});
    for (float &sample : samples.mutableValues<float>())
      sample = take<int16_t>(content) / kFullScale;
    return {samples, static_cast<int32_t>(format.rate)};
  }
}

std::string encodeWav(const Audio &audio) {
  int64_t channels = audio.samples.shape()[1];
  if (audio.rate < 1 || channels < 1 || channels > INT16_MAX)
    fail("a WAV file cannot have ", channels, " channels at ", audio.rate,
         " Hz");
  auto rate = static_cast<uint32_t>(audio.rate);
  auto width = static_cast<uint16_t>(2 * channels);
  std::string data;
  for (float sample : audio.samples.values<float>())
    data += asBytes(static_cast<int16_t>(
        std::fmin(std::fmax(std::round(sample * kFullScale), -kFullScale),
                  kFullScale - 1)));
  Format format{
      kPcm, static_cast<uint16_t>(channels), rate, rate * width, width, kBits};
  return chunk("RIFF",
               "WAVE" + chunk("fmt ", asBytes(format)) + chunk("data", data));
}

} // namespace kiln::host
