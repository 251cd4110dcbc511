// Numbers to text, and text to numbers.

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/FileAccess.h"
#include "lib/Execution/HostCalls/Text/Numbers.h"
#include "lib/Execution/HostCalls/Text/Summary.h"
#include "lib/Model/Formats/Elements.h"
#include "lib/Model/Formats/Unicode.h"
#include "runtime/ResourceManager.h"

#include <atomic>
#include <cstdio>
#include <fstream>

namespace kiln::host {
namespace {

template <typename T> std::string printed(const std::string &format, T value) {
  std::string text(
      std::max(std::snprintf(nullptr, 0, format.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return text;
}

/// The `printf` conversion that the attributes of `AsString` describe.
class ElementFormat {
public:
  ElementFormat(const Call &call, bool isInexact, bool isString) {
    constexpr int64_t kLimit = 1 << 20;
    width = integerIn(call, "width", INT64_MIN, kLimit);
    int64_t precision = integerIn(call, "precision", INT64_MIN, kLimit);
    bool scientific = call.attributes.flag("scientific"),
         shortest = call.attributes.flag("shortest");
    if (scientific && shortest)
      fail("scientific and shortest exclude each other");
    if (!isInexact && (scientific || shortest || (precision >= 0 && !isString)))
      fail("precision, scientific and shortest are only for floating-point "
           "numbers");
    choiceOf(call, "fill", {"", " ", "+", "-", "0", "#"});
    prefix = "%" + call.attributes.text("fill");
    if (width > 0)
      prefix += std::to_string(width);
    if (precision >= 0)
      prefix += "." + std::to_string(precision);
    real = prefix + (shortest ? "g" : scientific ? "e" : "f");
  }

  template <typename T> std::string operator()(const T &value) const {
    if constexpr (std::same_as<T, std::string>) {
      std::string padding(std::max<int64_t>(width, value.size()) - value.size(),
                          ' ');
      return prefix.starts_with("%-") ? value + padding : padding + value;
    } else if constexpr (std::same_as<T, bool>) {
      return value ? "true" : "false";
    } else if constexpr (formats::Complex<T>) {
      return "(" + (*this)(value.real()) + "," + (*this)(value.imag()) + ")";
    } else if constexpr (formats::Real<T>) {
      return printed(real, formats::toDouble(value));
    } else if constexpr (std::is_signed_v<T>) {
      return printed<long long>(prefix + "lld", value);
    } else {
      return printed<unsigned long long>(prefix + "llu", value);
    }
  }

private:
  int64_t width;
  std::string prefix, real;
};

Tensors asString(const Call &call) {
  const Tensor &input = call.input(0);
  Tensor result(DType::String, input.shape());
  formats::visitDType(input.dtype(), [&]<typename T>() {
    ElementFormat format(call, formats::Real<T> || formats::Complex<T>,
                         std::same_as<T, std::string>);
    std::ranges::transform(input.values<T>(),
                           result.mutableValues<std::string>().begin(), format);
  });
  return {result};
}

Tensors stringToNumber(const Call &call) {
  Tensor result(call.resultTypes[0], call.input(0).shape());
  for (int64_t i = 0;
       const std::string &text : call.input(0).values<std::string>())
    parseElement(text, result, i++);
  return {result};
}

Tensors stringFormat(const Call &call) {
  std::string_view rest = call.attributes.text("template_");
  const std::string &placeholder = call.attributes.text("placeholder");
  if (placeholder.empty())
    fail("the placeholder is empty");
  std::string text;
  size_t count = 0;
  for (size_t at; (at = rest.find(placeholder)) != rest.npos; ++count) {
    text += rest.substr(0, at);
    if (count < call.inputs.size())
      text += summariseEnds(call.inputs[count],
                            call.attributes.integer("summarize"));
    rest.remove_prefix(at + placeholder.size());
  }
  if (count != call.inputs.size())
    fail("the template has ", count, " placeholders for ", call.inputs.size(),
         " inputs");
  return {scalarOf(text += rest)};
}

void write(std::string_view text, FILE *stream) {
  // A model must not control a terminal, even by way of a pipe or a log.
  std::fputs(formats::printable(text, "\n\t").c_str(), stream);
  std::fflush(stream);
}

struct PrintCounter {
  std::atomic<int64_t> runs = 0;
};

bool isWithinFirstN(const Call &call) {
  int64_t limit = call.attributes.integer("first_n");
  return limit < 0 ||
         call.environment.resources
                 .lookupOrCreate<PrintCounter>(
                     call.attributes.text("counter"),
                     [] { return std::make_shared<PrintCounter>(); })
                 ->runs++ < limit;
}

Tensors print(const Call &call) {
  if (!isWithinFirstN(call))
    return {};
  std::string text = call.attributes.text("message");
  for (const Tensor &input : call.inputs)
    text +=
        "[" + summariseStart(input, call.attributes.integer("summarize")) + "]";
  write(text + "\n", stderr);
  return {};
}

Tensors printV2(const Call &call) {
  constexpr std::string_view kFile = "file://";
  std::string text = call.scalar<std::string>(0) + call.attributes.text("end");
  const std::string &stream = call.attributes.text("output_stream");
  if (stream.starts_with(kFile)) {
    std::string path = stream.substr(kFile.size());
    requireWritable(call, path);
    if (!(std::ofstream(path, std::ios::app) << text << std::flush))
      failWith(Code::FailedPrecondition, "cannot append to ", path);
    return {};
  }
  size_t choice =
      choiceOf(call, "output_stream",
               {"stdout", "stderr", "log(info)", "log(warning)", "log(error)"});
  write(text, choice == 0 ? stdout : stderr);
  return {};
}

} // namespace

void addFormatCalls(Registry &registry) {
  registry["AsString"] = asString;
  registry["StringToNumber"] = stringToNumber;
  registry["StringFormat"] = stringFormat;
  registry["Print"] = print;
  registry["PrintV2"] = printV2;
}

} // namespace kiln::host
