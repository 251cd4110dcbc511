#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Wav.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace kiln::host {
namespace {

/// Silence follows the last frame, and the last channel repeats.
Tensors decode(const Call &call) {
  auto [stored, rate] = decodeWav(call.scalar<std::string>(0));
  int64_t frames = stored.shape()[0], channels = stored.shape()[1];
  auto wanted = [&](const char *name, int64_t otherwise) {
    int64_t count = call.attributes.integer(name);
    return count < 0 ? otherwise : count;
  };
  int64_t width = wanted("desired_channels", channels);
  Tensor audio(DType::Float32, {wanted("desired_samples", frames), width});
  std::span from = stored.values<float>();
  std::span to = audio.mutableValues<float>();
  for (int64_t i = 0; i < std::min(audio.size(), frames * width); ++i)
    to[i] = from[i / width * channels + std::min(i % width, channels - 1)];
  return {audio, scalarOf(rate)};
}

double toMel(double hertz) { return 1127 * std::log1p(hertz / 700); }

/// Triangular filters, whose peaks are evenly spaced in mels.
class MelFilters {
public:
  MelFilters(const Call &call, int64_t bins)
      : count(integerIn(call, "filterbank_channel_count", 1, 1 << 20)) {
    double low = call.attributes.real("lower_frequency_limit"),
           high = call.attributes.real("upper_frequency_limit");
    int32_t rate = call.scalar<int32_t>(1);
    if (rate < 1 || bins < 2 || !(low >= 0 && low < high))
      fail("it cannot filter ", bins, " bins at ", rate, " Hz from ", low,
           " to ", high, " Hz");
    double step = 0.5 * rate / static_cast<double>(bins - 1);
    if (high / step >= static_cast<double>(bins))
      fail("upper_frequency_limit is above half the sample rate");
    // As in HTK, the bin of the lower limit is left out.
    first = static_cast<int64_t>(low / step + 1.5);
    for (int64_t bin = first; bin <= static_cast<int64_t>(high / step); ++bin)
      places.push_back((toMel(bin * step) - toMel(low)) /
                       (toMel(high) - toMel(low)) * (count + 1));
  }

  std::vector<double> apply(std::span<const float> powers) const {
    // Filter N has its peak at place N + 1. The two ends are not filters.
    std::vector<double> sums(count + 2);
    for (int64_t bin = first; double place : places) {
      int64_t below = std::clamp<int64_t>(place, 0, count);
      double magnitude = std::sqrt(double{powers[bin++]});
      sums[below] += magnitude * (below + 1 - place);
      sums[below + 1] += magnitude * (place - below);
    }
    return {sums.begin() + 1, sums.end() - 1};
  }

  int64_t count;

private:
  int64_t first;
  std::vector<double> places;
};

Tensors mfcc(const Call &call) {
  constexpr double kLeastEnergy = 1e-12;
  Shape shape = call.input(0).shape();
  int64_t bins = shape[2];
  MelFilters filters(call, bins);
  int64_t width = shape[2] =
      integerIn(call, "dct_coefficient_count", 1, filters.count);
  Tensor result(DType::Float32, shape),
      table(DType::Float64, {width, filters.count});
  std::span cosines = table.mutableValues<double>();
  for (int64_t i = 0; i < table.size(); ++i) {
    auto [k, j] = std::div(i, filters.count);
    cosines[i] = std::sqrt(2.0 / filters.count) *
                 std::cos(std::numbers::pi / filters.count * k * (j + 0.5));
  }
  auto out = result.mutableValues<float>().begin();
  for (int64_t frame = 0; frame < shape[0] * shape[1]; ++frame) {
    std::vector<double> logs = filters.apply(
        call.input(0).values<float>().subspan(frame * bins, bins));
    for (double &energy : logs)
      energy = std::log(std::max(energy, kLeastEnergy));
    for (int64_t k = 0; k < width; ++k)
      *out++ = std::inner_product(logs.begin(), logs.end(),
                                  &cosines[k * filters.count], 0.0);
  }
  return {result};
}

} // namespace

void addAudioCalls(Registry &registry) {
  registry["DecodeWav"] = decode;
  registry["EncodeWav"] = [](const Call &call) {
    return Tensors{
        scalarOf(encodeWav({call.input(0), call.scalar<int32_t>(1)}))};
  };
  registry["Mfcc"] = mfcc;
}

} // namespace kiln::host
