#include "runtime/Gpu/Trial.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstring>
#include <set>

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

/// A magnitude that most elements have at least. Values that repeat count once,
/// so that neither a mask's huge ones nor a ReLU's zeros decide it.
double scaleOf(DType dtype, const Bytes &bytes) {
  constexpr size_t kSamples = 4093;
  size_t count = bytes.size() / sizeOf(dtype);
  std::set<double> sizes;
  for (size_t i = 0; i < std::min(count, kSamples); ++i)
    if (double x =
            realAt(dtype, bytes, i * std::max(count, kSamples) / kSamples)
                .value_or(0);
        std::isfinite(x))
      sizes.insert(std::abs(x));
  return sizes.empty() ? 0 : *std::next(sizes.begin(), std::ssize(sizes) / 4);
}

bool agree(const GpuKernel::Plain &plain, const Bytes &expected,
           const Bytes &actual) {
  if (!realAt(plain.dtype, expected, 0))
    return expected == actual;
  double scale = scaleOf(plain.dtype, expected);
  for (size_t i = 0; i < expected.size() / sizeOf(plain.dtype); ++i) {
    double x = realAt(plain.dtype, expected, i).value_or(0),
           y = realAt(plain.dtype, actual, i).value_or(0);
    bool isClose =
        std::isfinite(x)
            ? std::abs(x - y) <= plain.tolerance * (std::abs(x) + scale)
            : x == y || (std::isnan(x) && std::isnan(y));
    if (!isClose)
      return false;
  }
  return true;
}

/// Sizes within a factor of four are alike.
std::string classOf(const Trial::Launch &launch) {
  std::string name(1, launch.splitsSums ? 's' : 'w');
  for (int64_t dim : launch.dims)
    name +=
        static_cast<char>('0' + std::bit_width(static_cast<uint64_t>(dim)) / 2);
  return name;
}

/// The seconds that the quickest of a few launches takes.
double timeOf(Gpu &gpu, const Trial::Launch &launch, Contender contender) {
  constexpr int kTries = 3;
  std::chrono::duration<double> least{INFINITY};
  for (int i = 0; i < kTries; ++i) {
    auto start = std::chrono::steady_clock::now();
    launch.start(contender);
    gpu.synchronize();
    least = std::min<decltype(least)>(least,
                                      std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

} // namespace

Contender Trial::choose(Gpu &gpu, const GpuKernel::Plain &plain,
                        const Launch &launch) {
  std::string sizes = classOf(launch);
  std::lock_guard lock(mutex);
  Case &known = cases[sizes];
  if (!known.launches++ && records.find)
    known.verdict = records.find(sizes);
  // Results that tell nothing are looked at ever more seldom.
  if (!known.verdict && std::has_single_bit(known.launches))
    known.verdict = hold(gpu, plain, launch, sizes);
  latest = known.verdict;
  return known.verdict.value_or(Contender::Library);
}

std::optional<Contender> Trial::hold(Gpu &gpu, const GpuKernel::Plain &plain,
                                     const Launch &launch,
                                     const std::string &sizes) {
  // The tuned kernel keeps its place in a near tie, so that noise seldom
  // changes the order of a sum from one machine to the next.
  constexpr double kMargin = 0.9;
  auto fetch = [&] {
    Bytes bytes(plain.elements.evaluate(launch.dims) * sizeOf(plain.dtype));
    copyBytes(nullptr, bytes.data(), &gpu, launch.result, bytes.size());
    return bytes;
  };
  auto record = [&](Contender verdict) {
    if (records.insert)
      records.insert(sizes, verdict);
    return verdict;
  };
  launch.start(Contender::Plain);
  Bytes expected = fetch();
  if (expected.empty() || !isTelling(plain.dtype, expected))
    return std::nullopt;

  // An element that a contender leaves out is then wrong.
  Bytes wrong = expected;
  for (unsigned char &byte : wrong)
    byte = ~byte;
  auto isRight = [&](Contender contender) {
    gpu.upload(launch.result, wrong.data(), wrong.size());
    return launch.start(contender) && agree(plain, expected, fetch());
  };
  // A fault ends this process's use of the device, so the verdict comes first.
  record(Contender::Refuted);
  if (!isRight(Contender::Tuned))
    return Contender::Refuted;
  std::pair best = std::min(
      std::pair(timeOf(gpu, launch, Contender::Plain), Contender::Plain),
      std::pair(timeOf(gpu, launch, Contender::Tuned) * kMargin,
                Contender::Tuned));
  if (isRight(Contender::Library))
    best = std::min(
        best, {timeOf(gpu, launch, Contender::Library), Contender::Library});
  return record(best.second);
}

} // namespace kiln::runtime
