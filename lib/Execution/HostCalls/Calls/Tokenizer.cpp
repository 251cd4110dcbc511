#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/LookupTable.h"
#include "lib/Execution/HostCalls/Text/Tokens.h"
#include "runtime/ResourceManager.h"

#include <numeric>
#include <utility>

namespace kiln::host {
namespace {

/// As in tensorflow-text, a token takes all but the last byte of the space
/// after it.
Tensors splitAtSpaces(const Call &call) {
  const auto &bits = call.scalar<std::string>(1);
  Tokens tokens;
  for (const std::string &text : call.input(0).values<std::string>()) {
    size_t start = 0;
    for (size_t next = 0; next < text.size();) {
      size_t here = next;
      UChar32 each = nextCharacter(text, next);
      if (each < 0 || each / 8 >= std::ssize(bits) ||
          !(bits[each / 8] >> each % 8 & 1))
        continue;
      if (start < here)
        tokens.cut(text, start, next - 1);
      start = next;
    }
    tokens.cut(text, start, text.size());
    tokens.endRow();
  }
  return {vectorOf(tokens.texts), vectorOf(tokens.splits),
          integerVector(DType::Int32, tokens.starts),
          integerVector(DType::Int32, tokens.ends)};
}

class Wordpiece {
public:
  explicit Wordpiece(const Call &call)
      : options(call.attributes),
        vocabulary(call.environment.resources.lookup<LookupTable>(
            call.scalar<std::string>(1))) {}

  void cut(const std::string &word, Tokens &tokens) const {
    size_t before = tokens.size();
    bool isLong = std::ssize(word) > options.integer("max_bytes_per_word");
    size_t start = 0;
    while (!isLong && start < word.size() && addPiece(word, start, tokens))
      start = tokens.ends.back();
    if (!isLong && start == word.size())
      return;
    tokens.truncate(before);
    // For a word that is too long, tensorflow-text gives the length of its
    // stand-in.
    tokens.add(unknown(word), 0, isLong ? unknown(word).size() : word.size());
  }

private:
  std::string unknown(const std::string &text) const {
    return options.flag("use_unknown_token") ? options.text("unknown_token")
                                             : text;
  }

  bool addPiece(const std::string &word, size_t start, Tokens &tokens) const {
    std::string prefix = start ? options.text("suffix_indicator") : "";
    std::vector<size_t> ends;
    int64_t limit = options.integer("max_chars_per_token");
    for (size_t end = start;
         end < word.size() && (limit < 1 || std::ssize(ends) < limit);
         ends.push_back(end))
      nextCharacter(word, end);
    std::string piece = prefix + word.substr(start, ends.back() - start);
    for (auto end = ends.rbegin(); end != ends.rend(); ++end) {
      piece.resize(prefix.size() + *end - start);
      if (vocabulary->hasId(piece)) {
        tokens.add(piece, start, *end);
        return true;
      }
    }
    if (!options.flag("split_unknown_characters"))
      return false;
    tokens.add(prefix + unknown(piece.substr(prefix.size())), start,
               ends.front());
    return true;
  }

  const Attributes &options;
  std::shared_ptr<LookupTable> vocabulary;
};

Tensors cutWords(const Call &call) {
  Wordpiece wordpiece(call);
  Tokens tokens;
  for (const std::string &word : call.input(0).values<std::string>()) {
    wordpiece.cut(word, tokens);
    tokens.endRow();
  }
  std::vector<int64_t> &rows = tokens.splits;
  if (call.attributes.text("output_row_partition_type") == "row_lengths") {
    std::adjacent_difference(rows.begin(), rows.end(), rows.begin());
    rows.erase(rows.begin());
  }
  return {vectorOf(tokens.texts), vectorOf(rows), vectorOf(tokens.starts),
          vectorOf(tokens.ends)};
}

/// The inputs are the limit, each segment's number of values, and each one's
/// splits.
Tensors roundRobin(const Call &call) {
  size_t count = call.inputs.size() / 2;
  std::vector<std::vector<int64_t>> splits, kept(count, {0});
  Tensors results;
  for (size_t i = 0; i < count; ++i) {
    splits.push_back(
        rowSplitsOf(call.input(1 + count + i), call.scalar<int64_t>(1 + i)));
    if (splits[i].size() != splits[0].size())
      fail("the segments differ in their numbers of rows");
    results.emplace_back(DType::Bool, Shape{splits[i].back()});
  }
  for (size_t row = 0; row + 1 < splits[0].size(); ++row) {
    for (std::vector<int64_t> &ends : kept)
      ends.push_back(ends.back());
    int64_t room = call.scalar<int32_t>(0);
    for (int64_t turn = 0, before = -1; std::exchange(before, room) != room;
         ++turn)
      for (size_t i = 0; i < count && room > 0; ++i)
        if (int64_t at = splits[i][row] + turn; at < splits[i][row + 1]) {
          results[i].mutableValues<bool>()[at] = true;
          ++kept[i].back();
          --room;
        }
  }
  for (const std::vector<int64_t> &ends : kept)
    results.push_back(integerVector(call.resultTypes.back(), ends));
  return results;
}

} // namespace

void addTokenizerCalls(Registry &registry) {
  registry["TFText>WhitespaceTokenizeWithOffsetsV2"] = splitAtSpaces;
  registry["WordpieceTokenizeWithOffsets"] = cutWords;
  registry["RoundRobin"] = roundRobin;
}

} // namespace kiln::host
