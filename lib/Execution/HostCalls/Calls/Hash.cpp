#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Model/Formats/Unicode.h"

#include <farmhash.h>

#include <array>
#include <bit>
#include <cstring>

namespace kiln::host {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Removes up to eight bytes from the front of `bytes`.
uint64_t takeWord(std::string_view &bytes) {
  uint64_t word = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char *>(&word), sizeof word));
  return word;
}

uint64_t farmHash(std::string_view bytes) {
  return util::Fingerprint64(bytes.data(), bytes.size());
}

/// MurmurHash64A, with TensorFlow's seed.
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

/// SipHash-2-4.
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

template <typename Hash> Tensors toBuckets(const Call &call, Hash hash) {
  uint64_t buckets = integerIn(call, "num_buckets", 1);
  return mapStrings(call.input(0), [&](std::string_view text) -> int64_t {
    return hash(text) % buckets;
  });
}

Tensors toBucketsWithKey(const Call &call) {
  std::span<const int64_t> key = call.attributes.list<int64_t>("key");
  if (key.size() != 2)
    fail("the key must have 2 elements, not ", key.size());
  return toBuckets(call, [&](std::string_view text) {
    return sipHash(text, key[0], key[1]);
  });
}

/// A row of several strings has the fingerprint of their fingerprints.
Tensors fingerprint(const Call &call) {
  if (const auto &method = call.scalar<std::string>(1); method != "farmhash64")
    fail("the method must be \"farmhash64\", not ", formats::quote(method));
  Tensor data = call.input(0);
  int64_t rows = data.shape().front();
  Tensor result(DType::UInt8, {rows, 8});
  bool isHashed = data.dtype() == DType::String && data.size() == rows;
  if (data.dtype() == DType::String)
    data = mapStrings(data, farmHash).front();
  for (int64_t row = 0; row < rows; ++row) {
    size_t width = data.byteSize() / rows;
    std::string_view bytes = bytesOf(data).substr(row * width, width);
    uint64_t hash = isHashed ? takeWord(bytes) : farmHash(bytes);
    std::memcpy(&result.mutableValues<uint8_t>()[row * sizeof hash], &hash,
                sizeof hash);
  }
  return {result};
}

} // namespace

void addHashCalls(Registry &registry) {
  registry["StringToHashBucket"] = [](const Call &call) {
    return toBuckets(call, murmurHash);
  };
  registry["StringToHashBucketFast"] = [](const Call &call) {
    return toBuckets(call, farmHash);
  };
  registry["StringToHashBucketStrong"] = toBucketsWithKey;
  registry["Fingerprint"] = fingerprint;
}

} // namespace kiln::host
