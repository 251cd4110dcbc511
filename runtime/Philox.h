// Philox-4x32-10, from Salmon et al., "Parallel random numbers: as easy as
// 1, 2, 3". It is written once, for numbers and for the elements of kernels.

#pragma once

#include <array>
#include <cstdint>

namespace kiln::philox {

/// Four 32-bit words. `Word` acts as a `uint64_t`.
template <typename Word> using Block = std::array<Word, 4>;

constexpr uint32_t kWordMask = 0xffffffff;

/// TensorFlow sets aside this many blocks for each element that it draws.
constexpr int64_t kBlocksPerElement = 256;

/// The Box-Muller transform raises its first sample to at least this.
constexpr double kLeastRadiusSample = 1e-7;

/// The block for a 64-bit key, and the halves of a 128-bit counter.
template <typename Word>
Block<Word> block(const Word &key, const Word &low, const Word &high) {
  constexpr int kRounds = 10;
  constexpr std::array<uint32_t, 2> kMultipliers{0xD2511F53, 0xCD9E8D57};
  constexpr std::array<uint32_t, 2> kKeySteps{0x9E3779B9, 0xBB67AE85};
  Block<Word> x{low & kWordMask, low >> 32, high & kWordMask, high >> 32};
  Word key0 = key & kWordMask, key1 = key >> 32;
  for (int round = 0; round < kRounds; ++round) {
    Word first = x[0] * kMultipliers[0], second = x[2] * kMultipliers[1];
    x = {(second >> 32) ^ x[1] ^ key0, second & kWordMask,
         (first >> 32) ^ x[3] ^ key1, first & kWordMask};
    key0 = (key0 + kKeySteps[0]) & kWordMask;
    key1 = (key1 + kKeySteps[1]) & kWordMask;
  }
  return x;
}

} // namespace kiln::philox
