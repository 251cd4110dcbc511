#include "kiln/Error.h"
#include "kiln/TensorFiles.h"
#include "lib/Model/Formats/RawTensor.h"
#include "lib/Model/Formats/Unicode.h"

#include <charconv>

namespace kiln {
using namespace formats;
namespace {

/// Reads all of `word` as a number. Gives nullopt if it is not a `T`.
template <typename T, typename... Base>
std::optional<T> parseNumber(std::string_view word, Base... base) {
  T value;
  const char *first = std::to_address(word.begin()),
             *last = first + word.size();
  auto [end, error] = std::from_chars(first, last, value, base...);
  if (error != std::errc() || end != last)
    return std::nullopt;
  return value;
}

bool isInteger(std::string_view word) {
  word.remove_prefix(word.starts_with('-'));
  return !word.empty() && word.find_first_not_of("0123456789") == word.npos;
}

class LiteralParser {
public:
  explicit LiteralParser(std::string_view literal)
      : literal(literal), rest(literal) {}

  Tensor parse() {
    parseValue(0);
    skipSpace();
    if (!rest.empty())
      expected("the end");
    if (!strings.empty() + !bools.empty() + !numbers.empty() > 1)
      fail("it mixes kinds of value; use only numbers, bools or strings");
    if (!strings.empty())
      return Tensor::of(shape, strings);
    if (!bools.empty())
      return Tensor::of(shape, bools);

    if (numbers.empty() || !std::ranges::all_of(numbers, isInteger))
      return *numbersAs<double>();
    if (std::optional<Tensor> tensor = numbersAs<int64_t>())
      return *tensor;
    if (std::optional<Tensor> tensor = numbersAs<uint64_t>())
      return *tensor;
    fail("its integers do not fit in 64 bits; add '.0' to make them floats");
  }

private:
  [[noreturn]] void fail(const std::string &problem) const {
    throw Error(Code::InvalidArgument, "cannot read " + quote(literal, 60) +
                                           " as a tensor: " + problem);
  }

  [[noreturn]] void expected(const std::string &what) const {
    fail("expected " + what + " at " +
         (rest.empty() ? "the end" : quote(rest, 20)));
  }

  void skipSpace() {
    rest.remove_prefix(
        std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
  }

  bool take(char token) {
    skipSpace();
    bool found = rest.starts_with(token);
    rest.remove_prefix(found);
    return found;
  }

  void expectRegular(bool regular) const {
    if (!regular)
      fail("it is ragged; lists at the same depth must have the same length");
  }

  void parseValue(size_t depth) {
    if (!take('[')) {
      parseScalar();
      expectRegular(depth == shape.size());
      sawScalar = true;
      return;
    }
    if (depth == shape.size()) {
      expectRegular(!sawScalar);
      if (depth == kMaxRank)
        fail("it has more than " + std::to_string(kMaxRank) + " dimensions");
      shape.push_back(-1);
    }
    int64_t length = 0;
    for (bool separated = true; !take(']'); ++length) {
      if (!separated)
        expected("',' or ']'");
      parseValue(depth + 1);
      separated = take(',');
    }
    expectRegular(shape[depth] < 0 || shape[depth] == length);
    shape[depth] = length;
  }

  void parseScalar() {
    for (char delimiter : {'"', '\''})
      if (take(delimiter))
        return parseString(delimiter);

    std::string_view word = rest.substr(0, rest.find_first_of(",[] \t\r\n"));
    std::string_view number =
        word.substr(word.starts_with('+') && !word.starts_with("+-"));
    if (word == "true" || word == "True")
      bools.push_back(true);
    else if (word == "false" || word == "False")
      bools.push_back(false);
    else if (parseNumber<double>(number))
      numbers.push_back(number);
    else
      expected("a number within float64's range, true, false or a quoted "
               "string");
    rest.remove_prefix(word.size());
  }

  void parseString(char delimiter) {
    std::string &text = strings.emplace_back();
    while (!rest.starts_with(delimiter)) {
      if (rest.empty())
        expected("a closing quote");
      if (rest.starts_with('\\')) {
        parseEscape(text);
      } else {
        text += rest.front();
        rest.remove_prefix(1);
      }
    }
    rest.remove_prefix(1);
  }

  void parseEscape(std::string &text) {
    constexpr std::string_view kLetters = "\"'\\/bfnrt";
    constexpr std::string_view kMeanings = "\"'\\/\b\f\n\r\t";
    if (size_t i = rest.size() > 1 ? kLetters.find(rest[1]) : rest.npos;
        i != rest.npos) {
      text += kMeanings[i];
      rest.remove_prefix(2);
    } else if (std::optional<uint32_t> byte = takeHex("\\x", 2)) {
      text += static_cast<char>(*byte);
    } else if (std::optional<uint32_t> point = takeHex("\\u", 4)) {
      // JSON writes the characters beyond 16 bits as surrogate pairs.
      if ((*point & 0xfc00) == 0xd800)
        if (uint32_t low = takeHex("\\u", 4).value_or(0);
            (low & 0xfc00) == 0xdc00)
          point = 0x10000 + ((*point & 0x3ff) << 10 | (low & 0x3ff));
      if (!appendUtf8(text, *point))
        fail("a \\u escape is half of a surrogate pair");
    } else {
      expected(R"(an escape such as \\, \n, \xff or \u00e9)");
    }
  }

  std::optional<uint32_t> takeHex(std::string_view prefix, size_t digits) {
    if (!rest.starts_with(prefix) || rest.size() < prefix.size() + digits)
      return std::nullopt;
    std::optional<uint32_t> value =
        parseNumber<uint32_t>(rest.substr(prefix.size(), digits), 16);
    if (value)
      rest.remove_prefix(prefix.size() + digits);
    return value;
  }

  template <typename T> std::optional<Tensor> numbersAs() const {
    std::vector<T> values;
    for (std::string_view word : numbers) {
      std::optional<T> value = parseNumber<T>(word);
      if (!value)
        return std::nullopt;
      values.push_back(*value);
    }
    return Tensor::of(shape, values);
  }

  std::string_view literal;
  std::string_view rest;
  /// A size is -1 until the first list at its depth has ended.
  Shape shape;
  bool sawScalar = false;
  std::vector<std::string> strings;
  std::vector<bool> bools;
  /// Kept as text until their common type is known.
  std::vector<std::string_view> numbers;
};

} // namespace

Tensor parseTensor(std::string_view literal) {
  return LiteralParser(literal).parse();
}

} // namespace kiln
