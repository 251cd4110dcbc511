#pragma once

#include "lib/Execution/HostCalls/Arguments.h"

#include <unicode/utf8.h>

namespace kiln::host {

/// The tokens of several texts, in ragged rows, and where each was found.
struct Tokens {
  void add(std::string token, size_t start, size_t end, int64_t id = 0) {
    texts.push_back(std::move(token));
    starts.push_back(start);
    ends.push_back(end);
    ids.push_back(id);
  }
  /// Adds a part of `text`, unless it is empty.
  void cut(std::string_view text, size_t start, size_t end) {
    if (start < end)
      add(std::string(text.substr(start, end - start)), start, end);
  }
  size_t size() const { return texts.size(); }
  void truncate(size_t count) {
    texts.resize(count);
    for (std::vector<int64_t> *numbers : {&starts, &ends, &ids})
      numbers->resize(count);
  }
  void endRow() { splits.push_back(std::ssize(texts)); }

  std::vector<std::string> texts;
  std::vector<int64_t> starts, ends, ids, splits{0};
};

/// The character at `offset`, which moves past it. Malformed bytes give a
/// negative number, and are skipped as ICU skips them.
inline UChar32 nextCharacter(std::string_view text, size_t &offset) {
  UChar32 character = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
  U8_NEXT(text, offset, text.size(), character);
  return character;
}

} // namespace kiln::host
