#include "runtime/Gpu/Trial.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstring>

namespace kiln::runtime {
namespace {

using Bytes = std::vector<unsigned char>;

template <typename T> T numberAt(const Bytes &bytes, size_t i) {
  T number;
  std::memcpy(&number, &bytes[i * sizeof(T)], sizeof(T));
  return number;
}

double decodeHalf(uint16_t bits) {
  int exponent = (bits >> 10) & 0x1f, fraction = bits & 0x3ff;
  double size = exponent == 0x1f ? (fraction ? NAN : INFINITY)
                : exponent       ? std::ldexp(0x400 + fraction, exponent - 25)
                                 : std::ldexp(fraction, -24);
  return bits >> 15 ? -size : size;
}

/// Absent unless the dtype is a real float.
std::optional<double> realAt(DType dtype, const Bytes &bytes, size_t i) {
  switch (dtype) {
  case DType::Float16:
    return decodeHalf(numberAt<uint16_t>(bytes, i));
  case DType::BFloat16:
    return std::bit_cast<float>(uint32_t{numberAt<uint16_t>(bytes, i)} << 16);
  case DType::Float32:
    return numberAt<float>(bytes, i);
  case DType::Float64:
    return numberAt<double>(bytes, i);
  default:
    return std::nullopt;
  }
}

/// Whether a wrong kernel could hardly give this by chance, as it might give
/// all zeros or all NaN.
bool isTelling(DType dtype, const Bytes &bytes) {
  size_t size = sizeOf(dtype);
  if (bytes.size() > size)
    return !std::equal(bytes.begin() + static_cast<ptrdiff_t>(size),
                       bytes.end(), bytes.begin());
  return std::isnormal(realAt(dtype, bytes, 0).value_or(1));
}

bool agree(const GpuKernel::Plain &plain, const Bytes &expected,
           const Bytes &actual) {
  if (!realAt(plain.dtype, expected, 0))
    return expected == actual;
  double largest = 0, error = 0;
  for (size_t i = 0; i < expected.size() / sizeOf(plain.dtype); ++i) {
    double x = realAt(plain.dtype, expected, i).value_or(0),
           y = realAt(plain.dtype, actual, i).value_or(0);
    if (std::isfinite(x) && std::isfinite(y)) {
      largest = std::max(largest, std::abs(x));
      error = std::max(error, std::abs(x - y));
    } else if (x != y && !(std::isnan(x) && std::isnan(y))) {
      return false;
    }
  }
  return error <= plain.tolerance * largest;
}

/// The seconds that the quickest of a few launches takes.
double timeOf(Gpu &gpu, const Trial::Launch &launch, Contender contender) {
  constexpr int kTries = 3;
  std::chrono::duration<double> least{INFINITY};
  for (int i = 0; i < kTries; ++i) {
    auto start = std::chrono::steady_clock::now();
    launch(contender);
    gpu.synchronize();
    least = std::min<decltype(least)>(least,
                                      std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

} // namespace

Contender Trial::choose(Gpu &gpu, const GpuKernel::Plain &plain, void *result,
                        int64_t elements, const Launch &launch) {
  // The tuned kernel keeps its place in a near tie, so that noise seldom
  // changes the order of a sum from one machine to the next.
  constexpr double kMargin = 0.9;
  constexpr int kMaxPostponements = 8;
  if (std::optional<Contender> known = verdict())
    return *known;
  std::lock_guard lock(mutex);
  if (!elements || verdict())
    return verdict().value_or(Contender::Plain);

  auto fetch = [&] {
    Bytes bytes(elements * sizeOf(plain.dtype));
    copyBytes(nullptr, bytes.data(), &gpu, result, bytes.size());
    return bytes;
  };
  launch(Contender::Plain);
  Bytes expected = fetch();
  if (!isTelling(plain.dtype, expected)) {
    if (++postponements == kMaxPostponements)
      decided = Contender::Plain;
    return Contender::Plain;
  }

  Contender winner = Contender::Plain;
  double least = timeOf(gpu, launch, winner);
  // An element that a contender leaves out is then wrong.
  Bytes wrong = expected;
  for (unsigned char &byte : wrong)
    byte = ~byte;
  for (Contender contender : {Contender::Tuned, Contender::Library}) {
    gpu.upload(result, wrong.data(), wrong.size());
    if (!launch(contender) || !agree(plain, expected, fetch()))
      continue;
    double time = timeOf(gpu, launch, contender) *
                  (contender == Contender::Tuned ? kMargin : 1);
    if (time < least) {
      least = time;
      winner = contender;
    }
  }
  decided = winner;
  if (announce)
    announce(winner);
  return winner;
}

} // namespace kiln::runtime
