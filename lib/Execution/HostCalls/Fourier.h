#pragma once

#include "lib/Execution/HostCalls/Widening.h"

#include <kissfft/kissfft.hh>

namespace kiln::host {

/// The discrete Fourier transform of one positive length, in O(n log n) time.
/// It keeps scratch space, so it serves one thread.
class FourierTransform {
public:
  explicit FourierTransform(size_t length);

  /// In place.
  void forward(std::span<Complex> values);
  /// In place, and divided by the length.
  void inverse(std::span<Complex> values);

private:
  void convolveWithChirp(std::span<Complex> values);

  kissfft<double> transform;
  std::vector<Complex> scratch;
  /// For Bluestein's algorithm, and otherwise empty.
  std::vector<Complex> chirp, chirpSpectrum, padded;
};

} // namespace kiln::host
