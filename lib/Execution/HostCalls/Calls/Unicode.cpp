// TensorFlow uses ICU too, so the two agree on special casing, on the names of
// encodings, and on how much of a malformed sequence is one error.

#include "lib/Model/Formats/Unicode.h"
#include "lib/Execution/HostCalls/Arguments.h"

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <strings.h>

namespace kiln::host {
namespace {

std::string toUtf8(const icu::UnicodeString &text) {
  std::string bytes;
  text.toUTF8String(bytes);
  return bytes;
}

Tensors changeCase(const Call &call, bool toUpper) {
  if (choiceOf(call, "encoding", {"", "utf-8"}) == 1)
    return mapStrings(call.input(0), [=](const std::string &bytes) {
      auto text = icu::UnicodeString::fromUTF8(bytes);
      const icu::Locale &root = icu::Locale::getRoot();
      return toUtf8(toUpper ? text.toUpper(root) : text.toLower(root));
    });
  char from = toUpper ? 'a' : 'A', to = toUpper ? 'A' : 'a';
  return mapStrings(call.input(0), [=](std::string text) {
    for (char &each : text)
      if (each >= from && each < from + 26)
        each += to - from;
    return text;
  });
}

enum class OnError { Fail, Replace, Ignore };

OnError errorPolicy(const Call &call) {
  return static_cast<OnError>(
      choiceOf(call, "errors", {"strict", "replace", "ignore"}));
}

UChar32 replacementOf(const Call &call) {
  return integerIn(call, "replacement_char", 0, 0x10ffff);
}

class Decoder {
public:
  explicit Decoder(const std::string &encoding) {
    UErrorCode status = U_ZERO_ERROR;
    // ICU would take a name with a slash as the path of a table to load.
    if (encoding.find('/') == encoding.npos)
      converter.adoptInstead(ucnv_open(encoding.c_str(), &status));
    if (converter.isNull())
      fail("there is no encoding ", formats::quote(encoding));
    ucnv_setToUCallBack(converter.getAlias(), onMalformed, &isMalformed,
                        nullptr, nullptr, &status);
  }

  /// Calls `visit(offset, character)`, with no character for malformed bytes.
  template <typename Visit> void decode(std::string_view bytes, Visit visit) {
    const char *next = bytes.data(), *end = next + bytes.size();
    ucnv_reset(converter.getAlias());
    while (next < end) {
      int64_t offset = next - bytes.data();
      UErrorCode status = U_ZERO_ERROR;
      isMalformed = false;
      UChar32 character =
          ucnv_getNextUChar(converter.getAlias(), &next, end, &status);
      visit(offset, isMalformed || U_FAILURE(status)
                        ? std::nullopt
                        : std::optional(character));
      if (U_FAILURE(status))
        return;
    }
  }

private:
  static void onMalformed(const void *flag, UConverterToUnicodeArgs *arguments,
                          const char *bytes, int32_t length,
                          UConverterCallbackReason reason, UErrorCode *status) {
    if (reason <= UCNV_IRREGULAR)
      *static_cast<bool *>(const_cast<void *>(flag)) = true;
    UCNV_TO_U_CALLBACK_SUBSTITUTE(nullptr, arguments, bytes, length, reason,
                                  status);
  }

  bool isMalformed = false;
  icu::LocalUConverterPointer converter;
};

Tensors decode(const Call &call) {
  OnError policy = errorPolicy(call);
  UChar32 replacement = replacementOf(call);
  UChar32 lowest = call.attributes.flag("replace_control_characters") ? ' ' : 0;
  const std::string &encoding = call.attributes.text("input_encoding");
  Decoder decoder(encoding);
  std::vector<int32_t> characters;
  std::vector<int64_t> splits{0}, offsets;
  for (const std::string &text : call.input(0).values<std::string>()) {
    decoder.decode(text, [&](int64_t offset, std::optional<UChar32> character) {
      if (!character && policy == OnError::Fail)
        fail(formats::quote(text), " is not valid ", encoding);
      bool isKept = character && *character >= lowest;
      if (!isKept && policy == OnError::Ignore)
        return;
      characters.push_back(isKept ? *character : replacement);
      offsets.push_back(offset);
    });
    splits.push_back(std::ssize(characters));
  }
  Tensors results{integerVector(call.resultTypes[0], splits),
                  vectorOf(characters), vectorOf(offsets)};
  results.resize(call.resultTypes.size());
  return results;
}

/// `unitSize` is 1, 2 or 4 bytes.
std::string toBigEndian(const icu::UnicodeString &text, int unitSize) {
  if (unitSize == 1)
    return toUtf8(text);
  std::string bytes;
  for (int32_t i = 0; i < text.length();) {
    UChar32 unit = unitSize == 2 ? text.charAt(i) : text.char32At(i);
    i += U16_LENGTH(unit);
    for (int byte = unitSize - 1; byte >= 0; --byte)
      bytes += static_cast<char>(unit >> 8 * byte);
  }
  return bytes;
}

Tensors encode(const Call &call) {
  OnError policy = errorPolicy(call);
  UChar32 replacement = replacementOf(call);
  int unitSize = 1 << choiceOf(call, "output_encoding",
                               {"UTF-8", "UTF-16-BE", "UTF-32-BE"});
  std::span<const int32_t> characters = call.input(0).values<int32_t>();
  std::vector<int64_t> splits =
      rowSplitsOf(call.input(1), std::ssize(characters));
  std::vector<std::string> rows;
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    icu::UnicodeString text;
    for (UChar32 character :
         characters.subspan(splits[row], splits[row + 1] - splits[row])) {
      bool isValid = U_IS_UNICODE_CHAR(character);
      if (!isValid && policy == OnError::Fail)
        fail(character, " is not a Unicode character");
      // As in TensorFlow, "ignore" drops only what is out of range.
      text.append(!isValid && policy == OnError::Replace ? replacement
                                                         : character);
    }
    rows.push_back(toBigEndian(text, unitSize));
  }
  return {vectorOf(rows)};
}

/// Malformed bytes stay as they are, unless it `repairs` them.
Tensors normalize(const Call &call,
                  const icu::Normalizer2 *(*find)(UErrorCode &),
                  bool repairs = false) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2 *normalizer = find(status);
  return mapStrings(call.input(0), [&](const std::string &text) {
    std::string result;
    icu::StringByteSink<std::string> sink(&result);
    if (U_SUCCESS(status))
      normalizer->normalizeUTF8(
          0, repairs ? toUtf8(icu::UnicodeString::fromUTF8(text)) : text, sink,
          nullptr, status);
    if (U_FAILURE(status))
      failWith(Code::Internal,
               "ICU cannot normalise the text: ", u_errorName(status));
    return result;
  });
}

Tensors normalizeToForm(const Call &call) {
  using icu::Normalizer2;
  const std::string &form = call.attributes.text("normalization_form");
  for (auto [name, find] : {std::pair("NFC", &Normalizer2::getNFCInstance),
                            {"NFD", Normalizer2::getNFDInstance},
                            {"NFKC", Normalizer2::getNFKCInstance},
                            {"NFKD", Normalizer2::getNFKDInstance}})
    if (strcasecmp(form.c_str(), name) == 0)
      return normalize(call, find,
                       /*repairs=*/std::string_view(name).ends_with('D'));
  fail("normalization_form must be NFC, NFD, NFKC or NFKD, not ",
       formats::quote(form));
}

} // namespace

void addUnicodeCalls(Registry &registry) {
  registry["StringLower"] = [](const Call &call) {
    return changeCase(call, /*toUpper=*/false);
  };
  registry["StringUpper"] = [](const Call &call) {
    return changeCase(call, /*toUpper=*/true);
  };
  registry["UnicodeDecode"] = registry["UnicodeDecodeWithOffsets"] = decode;
  registry["UnicodeEncode"] = encode;
  registry["NormalizeUTF8"] = normalizeToForm;
  registry["CaseFoldUTF8"] = [](const Call &call) {
    return normalize(call, icu::Normalizer2::getNFKCCasefoldInstance);
  };
}

} // namespace kiln::host
