#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace kiln::formats {

/// The CRC-32C of `bytes`, continuing from the CRC of what comes before them.
uint32_t crc32c(std::string_view bytes, uint32_t before = 0);

/// The same, without the processor's CRC instruction.
uint32_t portableCrc32c(std::string_view bytes, uint32_t before = 0);

/// The form in which TensorFlow's files store a CRC.
constexpr uint32_t maskCrc(uint32_t crc) {
  return std::rotr(crc, 15) + 0xa282ead8;
}

} // namespace kiln::formats
