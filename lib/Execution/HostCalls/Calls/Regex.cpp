#include "lib/Execution/HostCalls/Arguments.h"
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
const RE2 &compiledPattern(const Call &call) {
  constexpr size_t kCacheSize = 64;
  thread_local std::map<std::string, RE2> cache;
  const std::string &pattern = argument(call, 1, "pattern");
  if (cache.size() > kCacheSize)
    cache.clear();
  const RE2 &regex =
      cache.try_emplace(pattern, pattern, RE2::Quiet).first->second;
  if (!regex.ok())
    fail("the pattern ", formats::quote(pattern),
         " is invalid: ", regex.error());
  return regex;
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

} // namespace

void addRegexCalls(Registry &registry) {
  registry["RegexFullMatch"] = registry["StaticRegexFullMatch"] = fullMatch;
  registry["RegexReplace"] = registry["StaticRegexReplace"] = replace;
}

} // namespace kiln::host
