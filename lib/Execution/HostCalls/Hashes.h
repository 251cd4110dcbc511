// The hash functions whose values TensorFlow's results depend on.

#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace kiln::host {

static_assert(std::endian::native == std::endian::little);

/// Removes up to eight bytes from the front of `bytes`.
inline uint64_t takeWord(std::string_view &bytes) {
  uint64_t word = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char *>(&word), sizeof word));
  return word;
}

/// MurmurHash64A, with TensorFlow's seed.
uint64_t murmurHash(std::string_view bytes);
/// SipHash-2-4.
uint64_t sipHash(std::string_view bytes, uint64_t key0, uint64_t key1);

} // namespace kiln::host
