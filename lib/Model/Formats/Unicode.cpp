#include "lib/Model/Formats/Unicode.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace kiln::formats {
namespace {

bool isCharacter(char32_t point) {
  return point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
}

int utf8Length(char32_t point) {
  return 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
}

bool isBinaryByte(unsigned char byte) {
  return byte < ' ' && (byte < '\t' || byte > '\r');
}

std::string utf16ToUtf8(std::string_view bytes, bool bigEndian) {
  auto unitAt = [&](size_t i) -> char32_t {
    return static_cast<uint8_t>(bytes[i + !bigEndian]) << 8 |
           static_cast<uint8_t>(bytes[i + bigEndian]);
  };
  std::string text;
  for (size_t i = 0; i + 2 <= bytes.size(); i += 2) {
    char32_t point = unitAt(i);
    if ((point & 0xfc00) == 0xd800 && i + 4 <= bytes.size() &&
        (unitAt(i + 2) & 0xfc00) == 0xdc00) {
      i += 2;
      point = 0x10000 + ((point & 0x3ff) << 10 | (unitAt(i) & 0x3ff));
    }
    if (!appendUtf8(text, point))
      appendUtf8(text, 0xfffd);
  }
  return text;
}

/// Whether `bytes` start with two characters whose byte `high` is zero.
bool startsAsUtf16(std::string_view bytes, int high) {
  return bytes.size() >= 4 && !bytes[high] && !bytes[high + 2] &&
         !isBinaryByte(bytes[1 - high]) && !isBinaryByte(bytes[3 - high]);
}

/// Moves a character from `bytes` to `text`, or else one byte as an escape.
void movePrintable(std::string_view &bytes, std::string &text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string_view after = bytes;
  char32_t point = takeUtf8(after).value_or(0);
  if (point >= 0x20 && (point < 0x7f || point >= 0xa0)) {
    appendUtf8(text, point);
    bytes = after;
    return;
  }
  auto byte = static_cast<uint8_t>(bytes.front());
  text += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
  bytes.remove_prefix(1);
}

} // namespace

bool appendUtf8(std::string &text, char32_t point) {
  if (!isCharacter(point))
    return false;
  int length = utf8Length(point);
  int shift = 6 * (length - 1);
  text += static_cast<char>(length == 1 ? point
                                        : 0xff00 >> length | point >> shift);
  while ((shift -= 6) >= 0)
    text += static_cast<char>(0x80 | (point >> shift & 0x3f));
  return true;
}

std::optional<char32_t> takeUtf8(std::string_view &text) {
  if (text.empty())
    return std::nullopt;
  auto lead = static_cast<uint8_t>(text.front());
  int ones = std::countl_one(lead);
  int length = std::max(ones, 1);
  if (ones == 1 || ones > 4 || text.size() < length)
    return std::nullopt;
  char32_t point = lead & (0x7f >> ones);
  for (char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80)
      return std::nullopt;
    point = point << 6 | (byte & 0x3f);
  }
  if (!isCharacter(point) || utf8Length(point) != length)
    return std::nullopt;
  text.remove_prefix(length);
  return point;
}

std::optional<std::string_view> decodeText(std::string_view bytes,
                                           std::string &storage) {
  if (bytes.starts_with("\xff\xfe") || startsAsUtf16(bytes, 1))
    bytes = storage = utf16ToUtf8(bytes, /*bigEndian=*/false);
  else if (bytes.starts_with("\xfe\xff") || startsAsUtf16(bytes, 0))
    bytes = storage = utf16ToUtf8(bytes, /*bigEndian=*/true);
  if (bytes.starts_with("\xef\xbb\xbf"))
    bytes.remove_prefix(3);

  constexpr size_t kSampleSize = 1 << 16;
  if (std::ranges::any_of(bytes.substr(0, kSampleSize), isBinaryByte))
    return std::nullopt;
  return bytes;
}

std::string quote(std::string_view bytes, size_t limit) {
  constexpr std::string_view kSpecial = "\"\\\n\r\t", kEscaped = "\"\\nrt";
  std::string text = "\"";
  std::string_view rest = bytes;
  while (!rest.empty() && bytes.size() - rest.size() < limit) {
    if (size_t i = kSpecial.find(rest.front()); i != kSpecial.npos) {
      text += {'\\', kEscaped[i]};
      rest.remove_prefix(1);
    } else {
      movePrintable(rest, text);
    }
  }
  return text + (rest.empty() ? "\"" : "\"...");
}

std::string printable(std::string_view bytes, std::string_view kept) {
  std::string text;
  while (!bytes.empty()) {
    if (kept.find(bytes.front()) != kept.npos) {
      text += bytes.front();
      bytes.remove_prefix(1);
    } else {
      movePrintable(bytes, text);
    }
  }
  return text;
}

} // namespace kiln::formats
