// Cutting and joining strings.

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Text/Numbers.h"
#include "lib/Model/Formats/RawTensor.h"
#include "lib/Model/Formats/Unicode.h"

namespace kiln::host {
namespace {

using Words = std::vector<std::string>;

bool countsCharacters(const Call &call) {
  return choiceOf(call, "unit", {"BYTE", "UTF8_CHAR"}) == 1;
}

bool startsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

Tensors stringLength(const Call &call) {
  bool characters = countsCharacters(call);
  return mapStrings(call.input(0), [=](const std::string &text) -> int32_t {
    return characters ? std::ranges::count_if(text, startsCharacter)
                      : std::ssize(text);
  });
}

/// `position`, which may count from the end, as an offset into `size` units.
int64_t startWithin(int64_t position, int64_t size, std::string_view text) {
  if (position < -size || position > size)
    fail("position ", position, " is outside ", formats::quote(text));
  return position < 0 ? position + size : position;
}

std::string cutCharacters(const std::string &text, int64_t position,
                          int64_t length) {
  std::vector<size_t> starts;
  for (size_t i = 0; i < text.size(); ++i)
    if (i == 0 || startsCharacter(text[i]))
      starts.push_back(i);
  int64_t size = std::ssize(starts), first = startWithin(position, size, text);
  starts.push_back(text.size());
  return text.substr(
      starts[first],
      starts[first + std::clamp<int64_t>(length, 0, size - first)] -
          starts[first]);
}

/// As in TensorFlow, a negative length takes all the bytes, but no characters.
Tensors substr(const Call &call) {
  bool characters = countsCharacters(call);
  std::vector<int64_t> positions = integersOf(call.input(1)),
                       lengths = integersOf(call.input(2));
  size_t next = 0;
  return mapStrings(call.input(0), [&](const std::string &text) {
    size_t i = next++;
    return characters
               ? cutCharacters(text, positions[i], lengths[i])
               : text.substr(startWithin(positions[i], std::ssize(text), text),
                             lengths[i]);
  });
}

/// Joins `word(0)` to `word(count - 1)`.
template <typename Word>
std::string join(int64_t count, const std::string &separator, Word word) {
  std::string text;
  for (int64_t i = 0; i < count; ++i)
    text.append(i ? separator : "").append(word(i));
  return text;
}

Tensors stringJoin(const Call &call) {
  auto ranked = std::ranges::find_if(call.inputs, &Tensor::rank);
  Tensor result(DType::String,
                ranked == call.inputs.end() ? Shape() : ranked->shape());
  const std::string &separator = call.attributes.text("separator");
  for (size_t at = 0; std::string &text : result.mutableValues<std::string>()) {
    text = join(std::ssize(call.inputs), separator, [&](int64_t i) {
      return call.inputs[i]
          .values<std::string>()[call.inputs[i].rank() ? at : 0];
    });
    ++at;
  }
  return {result};
}

Tensors joinLastAxis(const Call &call) {
  Shape shape = call.input(0).shape();
  int64_t count = shape.back();
  shape.pop_back();
  Tensor result(DType::String, shape);
  const std::string &separator = call.attributes.text("separator");
  auto word = call.input(0).values<std::string>().begin();
  for (std::string &text : result.mutableValues<std::string>())
    text = join(count, separator, [&](int64_t) { return *word++; });
  return {result};
}

/// `split(text, words)` appends the words of one string.
template <typename Split> Tensors splitEach(const Tensor &input, Split split) {
  Words words;
  std::vector<int64_t> splits{0};
  for (const std::string &text : input.values<std::string>()) {
    split(text, words);
    splits.push_back(std::ssize(words));
  }
  return sparseRows(splits, vectorOf(words));
}

Tensors stringSplit(const Call &call) {
  const auto &delimiters = call.scalar<std::string>(1);
  bool skipEmpty = call.attributes.flag("skip_empty");
  return splitEach(call.input(0), [&](std::string_view text, Words &words) {
    if (delimiters.empty()) {
      for (char byte : text)
        words.emplace_back(1, byte);
      return;
    }
    for (size_t start = 0, end; !text.empty() && start <= text.size();
         start = end + 1) {
      end = std::min(text.find_first_of(delimiters, start), text.size());
      if (end > start || !skipEmpty)
        words.emplace_back(text.substr(start, end - start));
    }
  });
}

/// A negative `cuts` is no limit.
void splitAtWhiteSpace(std::string_view text, int64_t cuts, Words &words) {
  size_t start = text.find_first_not_of(kWhiteSpace);
  for (; cuts != 0; cuts -= cuts > 0) {
    if (start == text.npos)
      return;
    size_t end = text.find_first_of(kWhiteSpace, start);
    words.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(kWhiteSpace, end);
  }
  words.emplace_back(text.substr(std::min(start, text.size())));
}

Tensors stringSplitV2(const Call &call) {
  const auto &separator = call.scalar<std::string>(1);
  int64_t limit = call.attributes.integer("maxsplit");
  return splitEach(call.input(0), [&](std::string_view text, Words &words) {
    if (separator.empty() && limit != 0)
      return splitAtWhiteSpace(text, limit, words);
    for (int64_t cuts = 0; cuts != limit; ++cuts) {
      size_t end = text.find(separator);
      if (end == text.npos)
        break;
      words.emplace_back(text.substr(0, end));
      text.remove_prefix(end + separator.size());
    }
    words.emplace_back(text);
  });
}

/// Appends each run of `width` words, from a row with `padding` at both ends.
void appendNGrams(const Call &call, std::span<const std::string> row,
                  int64_t width, int64_t padding, Words &grams) {
  const std::string &separator = call.attributes.text("separator"),
                    &left = call.attributes.text("left_pad"),
                    &right = call.attributes.text("right_pad");
  int64_t size = std::ssize(row),
          count = std::max<int64_t>(size + 2 * padding - width + 1, 0);
  formats::expectFitsInMemory(count, width);
  for (int64_t first = -padding; first < count - padding; ++first)
    grams.push_back(join(width, separator, [&](int64_t i) {
      int64_t at = first + i;
      return at < 0 ? left : at < size ? row[at] : right;
    }));
}

Tensors stringNGrams(const Call &call) {
  std::span<const std::string> data = call.input(0).values<std::string>();
  std::vector<int64_t> splits = rowSplitsOf(call.input(1), std::ssize(data));
  std::span<const int64_t> widths =
      call.attributes.list<int64_t>("ngram_widths");
  for (int64_t width : widths)
    if (width < 1 || width > INT32_MAX)
      fail("the n-gram width ", width, " is outside [1, 2^31)");
  int64_t padding = integerIn(call, "pad_width", INT32_MIN, INT32_MAX);
  Words grams;
  std::vector<int64_t> gramSplits(splits.size());
  for (size_t i = 0; !data.empty() && i + 1 < splits.size(); ++i) {
    auto row = data.subspan(splits[i], splits[i + 1] - splits[i]);
    for (int64_t width : widths)
      appendNGrams(call, row, width,
                   padding < 0 ? width - 1 : std::min(padding, width - 1),
                   grams);
    if (std::ssize(grams) == gramSplits[i] && !row.empty() &&
        call.attributes.flag("preserve_short_sequences")) {
      if (padding < 0)
        fail("a short sequence needs a pad_width of 0 or more");
      appendNGrams(call, row, std::ssize(row) + 2 * padding, padding, grams);
    }
    gramSplits[i + 1] = std::ssize(grams);
  }
  return {vectorOf(grams), integerVector(call.resultTypes[1], gramSplits)};
}

Tensors joinSegments(const Call &call) {
  const Tensor &texts = call.input(0), &ids = call.input(1);
  Shape shape(texts.shape().begin() + ids.rank(), texts.shape().end());
  int64_t width = elementCount(shape), count = call.scalar<int64_t>(2);
  shape.insert(shape.begin(), count);
  Tensor result(DType::String, shape);
  const std::string &separator = call.attributes.text("separator");
  auto text = texts.values<std::string>().begin();
  for (int64_t id : ids.values<int64_t>()) {
    if (id < 0 || id >= count)
      fail("segment id ", id, " is outside [0, ", count, ")");
    for (std::string &joined :
         result.mutableValues<std::string>().subspan(id * width, width))
      joined.append(joined.empty() ? "" : separator).append(*text++);
  }
  return {result};
}

} // namespace

void addStringCalls(Registry &registry) {
  registry["StringLength"] = stringLength;
  registry["StringStrip"] = [](const Call &call) {
    return mapStrings(call.input(0), [](std::string_view text) {
      return std::string(stripWhiteSpace(text));
    });
  };
  registry["Substr"] = substr;
  registry["StringJoin"] = stringJoin;
  registry["ReduceJoin"] = joinLastAxis;
  registry["StringSplit"] = stringSplit;
  registry["StringSplitV2"] = stringSplitV2;
  registry["StringNGrams"] = stringNGrams;
  registry["UnsortedSegmentJoin"] = joinSegments;
}

} // namespace kiln::host
