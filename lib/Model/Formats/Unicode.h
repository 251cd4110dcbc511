#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln::formats {

/// Appends the UTF-8 form of `point`. Returns false if it is not a character.
bool appendUtf8(std::string &text, char32_t point);

/// Removes one character from the front of `text`. If the bytes there are not
/// valid UTF-8, gives nullopt and removes nothing.
std::optional<char32_t> takeUtf8(std::string_view &text);

/// `bytes` as UTF-8 with no byte order mark, or nullopt if they start as binary
/// data does. UTF-16 is converted into `storage`.
std::optional<std::string_view> decodeText(std::string_view bytes,
                                           std::string &storage);

/// `bytes` in double quotes, with control characters and invalid UTF-8 escaped,
/// and cut after `limit` bytes.
std::string quote(std::string_view bytes, size_t limit = 200);

/// `bytes`, with nothing that a terminal would act on but the characters of
/// `kept`. The rest, and invalid UTF-8, become escapes such as `\x1b`.
std::string printable(std::string_view bytes, std::string_view kept = "");

} // namespace kiln::formats
