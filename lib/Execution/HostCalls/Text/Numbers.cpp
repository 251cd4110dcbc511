#include "lib/Execution/HostCalls/Text/Numbers.h"

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Model/Formats/Elements.h"
#include "lib/Model/Formats/Unicode.h"

#include <charconv>
#include <clocale>

namespace kiln::host {
namespace {

/// Unlike `from_chars`, this takes hexadecimal and overflows to infinity.
template <std::floating_point T> bool parse(std::string_view text, T &value) {
  static locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  std::string terminated(stripWhiteSpace(text));
  char *end = nullptr;
  if constexpr (std::same_as<T, float>)
    value = strtof_l(terminated.c_str(), &end, plain);
  else
    value = strtod_l(terminated.c_str(), &end, plain);
  return !terminated.empty() && end == terminated.data() + terminated.size();
}

template <std::integral T>
  requires(!std::same_as<T, bool>)
bool parse(std::string_view text, T &value) {
  text = stripWhiteSpace(text);
  if (text.starts_with('+') && !text.starts_with("+-"))
    text.remove_prefix(1);
  auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

bool parse(std::string_view text, std::string &value) {
  value = text;
  return true;
}

} // namespace

std::string_view stripWhiteSpace(std::string_view text) {
  text.remove_prefix(
      std::min(text.find_first_not_of(kWhiteSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kWhiteSpace) + 1);
}

void parseElement(std::string_view text, Tensor &tensor, int64_t index) {
  formats::visitDType(tensor.dtype(), [&]<typename T>() {
    if constexpr (!requires(T &value) { parse(text, value); })
      fail("text cannot be read as ", nameOf(tensor.dtype()));
    else if (!parse(text, tensor.mutableValues<T>()[index]))
      fail(formats::quote(text), " is not a valid ", nameOf(tensor.dtype()));
  });
}

} // namespace kiln::host
