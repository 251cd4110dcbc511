#include "lib/Execution/HostCalls/Text/StoredTrie.h"
#include "lib/Execution/HostCalls/Text/Tokens.h"

#include <unicode/uchar.h>

namespace kiln::host {
namespace {

/// A character's value says whether it changes, and where in a pool its
/// replacement starts and how long that is.
Tensors normalize(const Call &call) {
  enum Field : uint8_t { Trie = 1, ValueOfZero, Pool };
  constexpr uint32_t kChanges = 1 << 30, kLengths = 64;
  StoredTrie model(call.input(1), Trie);
  std::string_view pool = model.text(Pool);
  bool locates = call.attributes.flag("get_offsets");
  std::vector<int64_t> offsets, splits{0};
  Tensors results = mapStrings(call.input(0), [&](std::string_view text) {
    std::string result;
    for (size_t next = 0; next < text.size();) {
      size_t here = next;
      bool isZero = nextCharacter(text, next) == 0;
      std::string_view piece = text.substr(here, next - here);
      std::optional<uint32_t> node = model.follow(StoredTrie::kRoot, piece);
      uint32_t value = isZero ? model.number<uint32_t>(ValueOfZero)
                       : node ? model.valueAt(*node).value_or(0)
                              : 0;
      if (value & kChanges) {
        size_t start = value % kChanges / kLengths, length = value % kLengths;
        StoredTrie::expect(!length || start + length <= pool.size());
        piece = length ? pool.substr(start, length) : "";
      }
      result += piece;
      for (size_t i = 0; locates && i < piece.size(); ++i)
        offsets.push_back(value & kChanges ? here : here + i);
    }
    if (locates)
      offsets.push_back(std::ssize(text));
    splits.push_back(std::ssize(offsets));
    return result;
  });
  return {results[0], vectorOf(offsets), vectorOf(splits)};
}

/// BERT makes a word of each punctuation mark, ASCII symbol and CJK ideograph.
bool standsAlone(UChar32 each) {
  static constexpr std::pair<UChar32, UChar32> kRanges[] = {
      {'!', '/'},        {':', '@'},         {'[', '`'},
      {'{', '~'},        {0x3400, 0x4dbf},   {0x4e00, 0x9fff},
      {0xf900, 0xfaff},  {0x20000, 0x2a6df}, {0x2a700, 0x2ceaf},
      {0x2f800, 0x2fa1f}};
  return u_ispunct(each) || std::ranges::any_of(kRanges, [&](auto range) {
           return each >= range.first && each <= range.second;
         });
}

class Vocabulary {
public:
  explicit Vocabulary(const Tensor &stored) : model(stored, Trie) {}

  void cut(std::string_view text, Tokens &tokens) const {
    size_t start = 0;
    for (size_t next = 0;
         next < text.size() && model.number<uint8_t>(SplitsTexts);) {
      size_t here = next;
      UChar32 each = nextCharacter(text, next);
      bool isSpace = u_isUWhiteSpace(each);
      if (!isSpace && !standsAlone(each))
        continue;
      cutWord(text.substr(0, here), start, tokens);
      if (!isSpace)
        cutWord(text.substr(0, next), here, tokens);
      start = next;
    }
    cutWord(text, start, tokens);
  }

  std::string join(std::span<const int32_t> ids) const {
    const auto *isSuffix = model.list<uint8_t>(AreSuffixes);
    if (!model.number<uint8_t>(CanJoin) || !isSuffix)
      failWith(Code::FailedPrecondition,
               "the model was built without support_detokenization");
    std::string text;
    for (const int32_t &id : ids) {
      if (id < 0 || id >= isSuffix->size())
        fail("id ", id, " is outside [0, ", isSuffix->size(), ")");
      if (&id == ids.data())
        text = isSuffix->Get(id) ? model.text(SuffixMark) : "";
      else if (!isSuffix->Get(id))
        text += ' ';
      text += model.text(Pieces, id);
    }
    return text;
  }

private:
  enum Field : uint8_t {
    Trie,
    SuffixRoot = 3,
    MaxWordBytes,
    SuffixMark,
    Unknown,
    UnknownId,
    SplitsTexts = 10,
    CanJoin,
    Pieces,
    AreSuffixes
  };

  /// Adds the longest piece at `start`, and returns whether there is one. A
  /// piece's value has its id between a flag and its length.
  bool addPiece(std::string_view text, size_t start, bool isSuffix,
                Tokens &tokens) const {
    constexpr uint32_t kIds = 1 << 22;
    std::optional<uint32_t> node =
        isSuffix ? model.number<uint32_t>(SuffixRoot) : StoredTrie::kRoot;
    size_t end = start;
    int64_t id = 0;
    for (size_t at = start; at < text.size() &&
                            (node = model.follow(*node, text.substr(at, 1)));) {
      ++at;
      if (std::optional<uint32_t> value = model.valueAt(*node)) {
        end = at;
        id = (*value >> 8) % kIds;
      }
    }
    if (end == start)
      return false;
    std::string piece(isSuffix ? model.text(SuffixMark) : "");
    piece += id == model.number<int32_t>(UnknownId)
                 ? model.text(Unknown)
                 : text.substr(start, end - start);
    tokens.add(piece, start, end, id);
    return true;
  }

  /// The word is the end of `text`.
  void cutWord(std::string_view text, size_t start, Tokens &tokens) const {
    size_t before = tokens.size(), done = start;
    if (std::cmp_less_equal(text.size() - start,
                            model.number<int32_t>(MaxWordBytes)))
      while (done < text.size() && addPiece(text, done, done > start, tokens))
        done = tokens.ends.back();
    if (done == text.size())
      return;
    tokens.truncate(before);
    tokens.add(std::string(model.text(Unknown)), start, text.size(),
               model.number<int32_t>(UnknownId));
  }

  StoredTrie model;
};

Tensors tokenize(const Call &call) {
  Vocabulary vocabulary(call.input(1));
  Tokens tokens;
  for (const std::string &text : call.input(0).values<std::string>()) {
    vocabulary.cut(text, tokens);
    tokens.endRow();
  }
  return {vectorOf(tokens.texts), vectorOf(tokens.ids), vectorOf(tokens.splits),
          vectorOf(tokens.starts), vectorOf(tokens.ends)};
}

Tensors detokenize(const Call &call) {
  Vocabulary vocabulary(call.input(2));
  std::vector<int64_t> splits =
      rowSplitsOf(call.input(1), call.input(0).size());
  std::vector<std::string> texts;
  for (size_t row = 0; row + 1 < splits.size(); ++row)
    texts.push_back(vocabulary.join(call.input(0).values<int32_t>().subspan(
        splits[row], splits[row + 1] - splits[row])));
  return {vectorOf(texts)};
}

} // namespace

void addFastTextCalls(Registry &registry) {
  registry["FastBertNormalize"] = normalize;
  registry["FastWordpieceTokenizeWithOffsets"] = tokenize;
  registry["TFText>FastWordpieceDetokenize"] = detokenize;
}

} // namespace kiln::host
