#include "lib/Execution/HostCalls/Hashes.h"

#include <array>

namespace kiln::host {

uint64_t murmurHash(std::string_view bytes) {
  constexpr uint64_t kSeed = 0xdecafcaffe, kFactor = 0xc6a4a7935bd1e995;
  auto fold = [](uint64_t x) { return x ^ x >> 47; };
  uint64_t hash = kSeed ^ bytes.size() * kFactor;
  while (bytes.size() >= 8)
    hash = (hash ^ fold(takeWord(bytes) * kFactor) * kFactor) * kFactor;
  if (!bytes.empty())
    hash = (hash ^ takeWord(bytes)) * kFactor;
  return fold(fold(hash) * kFactor);
}

uint64_t sipHash(std::string_view bytes, uint64_t key0, uint64_t key1) {
  std::array<uint64_t, 4> v{
      key0 ^ 0x736f6d6570736575, key1 ^ 0x646f72616e646f6d,
      key0 ^ 0x6c7967656e657261, key1 ^ 0x7465646279746573};
  auto mix = [](uint64_t &a, uint64_t &b, int bits) {
    a += b;
    b = std::rotl(b, bits) ^ a;
  };
  auto rounds = [&](int count) {
    for (; count > 0; --count) {
      mix(v[0], v[1], 13);
      v[0] = std::rotl(v[0], 32);
      mix(v[2], v[3], 16);
      mix(v[0], v[3], 21);
      mix(v[2], v[1], 17);
      v[2] = std::rotl(v[2], 32);
    }
  };
  auto absorb = [&](uint64_t word) {
    v[3] ^= word;
    rounds(2);
    v[0] ^= word;
  };
  uint64_t length = bytes.size();
  while (bytes.size() >= 8)
    absorb(takeWord(bytes));
  absorb(takeWord(bytes) | length << 56);
  v[2] ^= 0xff;
  rounds(4);
  return v[0] ^ v[1] ^ v[2] ^ v[3];
}

} // namespace kiln::host
