#include "lib/Model/Formats/Crc32c.h"

#include <array>
#include <cstring>

#if defined(__x86_64__)
#include <nmmintrin.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace kiln::formats {
namespace {

constexpr auto kByteTable = [] {
  constexpr uint32_t kPolynomial = 0x82f63b78;
  std::array<uint32_t, 256> table;
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    uint32_t state = byte;
    for (int bit = 0; bit < 8; ++bit)
      state = state >> 1 ^ (state & 1 ? kPolynomial : 0);
    table[byte] = state;
  }
  return table;
}();

// `hashWords` advances `state` over `count` eight-byte words, and returns false
// if the processor has no instruction for that.
#if defined(__x86_64__)

[[gnu::target("crc32")]] bool hashWords(uint32_t &state, const char *words,
                                        size_t count) {
  if (!__builtin_cpu_supports("sse4.2"))
    return false;
  uint64_t crc = state, word;
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(&word, words + 8 * i, 8);
    crc = _mm_crc32_u64(crc, word);
  }
  state = crc;
  return true;
}

#elif defined(__aarch64__)

bool hashWords(uint32_t &state, const char *words, size_t count) {
  if (!(getauxval(AT_HWCAP) & HWCAP_CRC32))
    return false;
  uint32_t crc = state;
  uint64_t word;
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(&word, words + 8 * i, 8);
    asm volatile(".arch_extension crc\ncrc32cx %w0, %w0, %x1"
                 : "+r"(crc)
                 : "r"(word));
  }
  state = crc;
  return true;
}

#else

bool hashWords(uint32_t &, const char *, size_t) { return false; }

#endif

} // namespace

uint32_t crc32c(std::string_view bytes, uint32_t before) {
  uint32_t state = ~before;
  if (hashWords(state, bytes.data(), bytes.size() / 8))
    bytes.remove_prefix(bytes.size() / 8 * 8);
  return portableCrc32c(bytes, ~state);
}

uint32_t portableCrc32c(std::string_view bytes, uint32_t before) {
  uint32_t state = ~before;
  for (uint8_t byte : bytes)
    state = state >> 8 ^ kByteTable[(state ^ byte) & 0xff];
  return ~state;
}

} // namespace kiln::formats
