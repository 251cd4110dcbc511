#pragma once

#include "runtime/Philox.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kiln::host {

/// The resource that says how far a session's stateful random ops have got.
constexpr const char *kRandomStreams = "random streams";

/// The words of consecutive Philox blocks, and TensorFlow's samples from them.
class RandomStream {
public:
  RandomStream(uint64_t key, uint64_t low, uint64_t high)
      : key(key), low(low), high(high) {}

  /// The stream that starts `blocks` further on.
  RandomStream skip(uint64_t blocks) const {
    return {key, low + blocks, high + (low + blocks < low)};
  }

  uint32_t word() {
    if (used == words.size()) {
      words = philox::block(key, low, high);
      high += ++low == 0;
      used = 0;
    }
    return static_cast<uint32_t>(words[used++]);
  }

  /// In [0, 1).
  template <typename Real> Real uniform() {
    if constexpr (std::is_same_v<Real, float>) {
      return static_cast<float>(word() & 0x7fffff) * 0x1p-23f;
    } else {
      uint64_t upper = word() & 0xfffff;
      return static_cast<double>(upper << 32 | word()) * 0x1p-52;
    }
  }

  template <typename Real> std::array<Real, 2> normalPair() {
    Real sample = std::max<Real>(uniform<Real>(), philox::kLeastRadiusSample);
    Real radius = std::sqrt(-2 * std::log(sample));
    auto angle = static_cast<Real>(2 * std::numbers::pi * uniform<Real>());
    return {std::sin(angle) * radius, std::cos(angle) * radius};
  }

  uint64_t key, low, high;

private:
  philox::Block<uint64_t> words{};
  size_t used = words.size();
};

} // namespace kiln::host
