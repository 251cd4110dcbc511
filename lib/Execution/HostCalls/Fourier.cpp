#include "lib/Execution/HostCalls/Fourier.h"

#include <bit>
#include <numbers>

namespace kiln::host {
namespace {

/// KissFFT takes time in proportion to each prime factor. Where one is large,
/// the transform becomes a convolution whose length is a power of two.
size_t workingLength(size_t length) {
  constexpr size_t kLargestFactor = 61;
  size_t rest = length;
  for (size_t factor = 2; factor <= kLargestFactor; ++factor)
    while (rest % factor == 0)
      rest /= factor;
  return rest == 1 ? length : std::bit_ceil(2 * length - 1);
}

} // namespace

FourierTransform::FourierTransform(size_t length)
    : transform(workingLength(length), /*inverse=*/false),
      scratch(workingLength(length)) {
  size_t working = scratch.size();
  if (working == length)
    return;
  padded.resize(working);
  for (size_t k = 0; k < length; ++k) {
    chirp.push_back(
        std::polar(1.0, -std::numbers::pi * (k * k % (2 * length)) / length));
    padded[k] = padded[(working - k) % working] =
        std::conj(chirp[k]) / static_cast<double>(working);
  }
  chirpSpectrum.resize(working);
  transform.transform(padded.data(), chirpSpectrum.data());
}

void FourierTransform::forward(std::span<Complex> values) {
  if (!chirp.empty())
    return convolveWithChirp(values);
  std::ranges::copy(values, scratch.begin());
  transform.transform(scratch.data(), values.data());
}

void FourierTransform::inverse(std::span<Complex> values) {
  forward(values);
  std::ranges::reverse(values.subspan(1));
  for (Complex &value : values)
    value /= static_cast<double>(values.size());
}

void FourierTransform::convolveWithChirp(std::span<Complex> values) {
  std::ranges::fill(padded, 0);
  std::ranges::transform(values, chirp, padded.begin(), std::multiplies());
  transform.transform(padded.data(), scratch.data());
  for (size_t k = 0; k < padded.size(); ++k)
    padded[k] = std::conj(scratch[k] * chirpSpectrum[k]);
  transform.transform(padded.data(), scratch.data());
  for (size_t k = 0; k < values.size(); ++k)
    values[k] = std::conj(scratch[k]) * chirp[k];
}

} // namespace kiln::host
