#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Text/Tokens.h"
#include "lib/Model/Formats/Unicode.h"

#include <re2/re2.h>

namespace kiln::host {
namespace {

/// The input at `index` or, for the static form of an op, the attribute.
const std::string &argument(const Call &call, size_t index,
                            std::string_view attribute) {
  return index < call.inputs.size() ? call.scalar<std::string>(index)
                                    : call.attributes.text(attribute);
}

/// Valid until this thread's next call.
const RE2 &compile(const std::string &pattern) {
  constexpr size_t kCacheSize = 64;
  thread_local std::map<std::string, RE2> cache;
  if (cache.size() > kCacheSize)
    cache.clear();
  const RE2 &regex =
      cache.try_emplace(pattern, pattern, RE2::Quiet).first->second;
  if (!regex.ok())
    fail("the pattern ", formats::quote(pattern),
         " is invalid: ", regex.error());
  return regex;
}

const RE2 &compiledPattern(const Call &call) {
  return compile(argument(call, 1, "pattern"));
}

Tensors fullMatch(const Call &call) {
  const RE2 &regex = compiledPattern(call);
  return mapStrings(call.input(0), [&](const std::string &text) {
    return RE2::FullMatch(text, regex);
  });
}

Tensors replace(const Call &call) {
  const RE2 &regex = compiledPattern(call);
  const std::string &rewrite = argument(call, 2, "rewrite");
  bool global = call.attributes.flag("replace_global");
  return mapStrings(call.input(0), [&](std::string text) {
    if (global)
      RE2::GlobalReplace(&text, regex, rewrite);
    else
      RE2::Replace(&text, regex, rewrite);
    return text;
  });
}

/// The pattern's first group is the delimiter.
Tensors split(const Call &call) {
  Tokens pieces;
  std::vector<bool> isDelimiter;
  const RE2 &delimiter = compiledPattern(call);
  for (const std::string &text : call.input(0).values<std::string>()) {
    re2::StringPiece rest = text, found;
    size_t done = 0;
    while (RE2::FindAndConsume(&rest, delimiter, &found)) {
      if (!found.data() || text.size() - rest.size() == done)
        fail("the pattern ", formats::quote(delimiter.pattern()),
             " matches an empty string");
      size_t start = found.data() - text.data();
      pieces.cut(text, done, start);
      isDelimiter.resize(pieces.size());
      pieces.cut(text, start, start + found.size());
      isDelimiter.resize(pieces.size(), true);
      done = text.size() - rest.size();
    }
    pieces.cut(text, done, text.size());
    isDelimiter.resize(pieces.size());
    pieces.endRow();
  }
  Tokens tokens;
  const RE2 &kept = compile(call.scalar<std::string>(2));
  for (size_t row = 1, i = 0; row < pieces.splits.size();
       ++row, tokens.endRow())
    for (; i < pieces.splits[row]; ++i)
      if (!isDelimiter[i] || RE2::FullMatch(pieces.texts[i], kept))
        tokens.add(std::move(pieces.texts[i]), pieces.starts[i],
                   pieces.ends[i]);
  return {vectorOf(tokens.texts), vectorOf(tokens.starts),
          vectorOf(tokens.ends), vectorOf(tokens.splits)};
}

} // namespace

void addRegexCalls(Registry &registry) {
  registry["RegexFullMatch"] = registry["StaticRegexFullMatch"] = fullMatch;
  registry["RegexReplace"] = registry["StaticRegexReplace"] = replace;
  registry["RegexSplitWithOffsets"] = split;
}

} // namespace kiln::host
