#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Hashes.h"
#include "lib/Model/Formats/Unicode.h"

#include <farmhash.h>

#include <cstring>

namespace kiln::host {
namespace {

uint64_t farmHash(std::string_view bytes) {
  return util::Fingerprint64(bytes.data(), bytes.size());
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
