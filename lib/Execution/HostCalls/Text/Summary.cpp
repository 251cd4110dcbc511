#include "lib/Execution/HostCalls/Text/Summary.h"

#include "lib/Model/Formats/Elements.h"

#include <charconv>

namespace kiln::host {
namespace {

/// With the usual number of digits if those identify the value.
template <std::floating_point T> std::string formatReal(T value) {
  if (std::isnan(value))
    return "nan";
  char text[32];
  auto format = [&](int digits) {
    return std::to_chars(text, std::end(text), value,
                         std::chars_format::general, digits)
        .ptr;
  };
  char *end = format(std::numeric_limits<T>::digits10);
  T reread = 0;
  std::from_chars(text, end, reread);
  return {text,
          reread == value ? end : format(std::numeric_limits<T>::max_digits10)};
}

std::string escape(std::string_view text) {
  constexpr std::string_view kSpecial = "\n\r\t\"'\\", kEscaped = "nrt\"'\\";
  std::string result;
  for (char each : text) {
    if (size_t i = kSpecial.find(each); i != kSpecial.npos)
      result += {'\\', kEscaped[i]};
    else if (auto byte = static_cast<uint8_t>(each); byte < ' ' || byte == 0x7f)
      result += {'\\', char('0' + (byte >> 6)), char('0' + (byte >> 3 & 7)),
                 char('0' + (byte & 7))};
    else
      result += each;
  }
  return result;
}

class Summary {
public:
  Summary(const Tensor &tensor, int64_t count, std::string_view quote)
      : tensor(tensor), quote(quote),
        limit(count < 0 ? tensor.size() : std::min(count, tensor.size())) {}

  /// Scalars have no brackets, and TensorFlow lists complex numbers flat.
  bool isFlat() const {
    return tensor.rank() == 0 || tensor.dtype() == DType::Complex64 ||
           tensor.dtype() == DType::Complex128;
  }
  std::string ellipsis() const { return limit < tensor.size() ? "..." : ""; }

  std::string flat() const {
    std::string text;
    for (int64_t i = 0; i < limit; ++i)
      text += (i ? " " : "") + element(i);
    return text + ellipsis();
  }

  /// The part of the tensor that is the `item`th along the axes before `axis`.
  std::string ends(size_t axis, int64_t item) const {
    if (axis == tensor.rank())
      return element(item);
    size_t inner = tensor.rank() - axis - 1;
    std::string gap =
        inner ? std::string(inner, '\n') + std::string(axis + 1, ' ') : " ";
    std::string text = "[";
    int64_t size = tensor.shape()[axis];
    for (int64_t i = 0; i < std::min(limit, size); ++i)
      text += (i ? gap : "") + ends(axis + 1, item * size + i);
    if (size > 2 * limit)
      text += gap + "...";
    for (int64_t i = std::max(limit, size - limit); i < size; ++i)
      text += gap + ends(axis + 1, item * size + i);
    return text + "]";
  }

  /// `next` counts the elements that have been shown.
  std::string start(size_t axis, int64_t &next) const {
    std::string text;
    bool isLast = axis + 1 == tensor.rank();
    int64_t i = 0, size = tensor.shape()[axis];
    for (; i < size && next < limit; ++i)
      text += isLast ? (i ? " " : "") + element(next++)
                     : "[" + start(axis + 1, next) + "]";
    return isLast && axis > 0 && i < size ? text + "..." : text;
  }

private:
  std::string element(int64_t index) const {
    return formats::visitDType(
        tensor.dtype(), [&]<typename T>() -> std::string {
          const T &value = tensor.values<T>()[index];
          if constexpr (std::same_as<T, std::string>)
            return quote + escape(value) + quote;
          else if constexpr (formats::Complex<T>)
            return "?";
          else if constexpr (formats::Half<T>)
            return formatReal<float>(formats::toDouble(value));
          else if constexpr (std::floating_point<T>)
            return formatReal(value);
          else
            return std::to_string(value);
        });
  }

  const Tensor &tensor;
  std::string quote;
  int64_t limit;
};

} // namespace

std::string summariseEnds(const Tensor &tensor, int64_t count) {
  Summary summary(tensor, count, "\"");
  if (!summary.isFlat())
    return summary.ends(0, 0);
  return tensor.rank() ? "[" + summary.flat() + "]" : summary.flat();
}

std::string summariseStart(const Tensor &tensor, int64_t count) {
  Summary summary(tensor, count, "");
  int64_t next = 0;
  return summary.isFlat() ? summary.flat()
                          : summary.start(0, next) + summary.ellipsis();
}

} // namespace kiln::host
