#include "kiln/TensorFiles.h"
#include "lib/Model/Formats/Elements.h"
#include "lib/Model/Formats/Unicode.h"

#include <charconv>

namespace kiln {
using namespace formats;
namespace {

constexpr int64_t kMaxValues = 64;
constexpr size_t kMaxStringBytes = 1024;

template <std::floating_point T> std::string format(T value) {
  if (std::isnan(value))
    return "nan";
  // Larger numbers would show digits that the type does not have.
  constexpr T kLarge = std::same_as<T, float> ? 1e8 : 1e16;
  T magnitude = std::abs(value);
  bool plain = value == 0 || (magnitude >= T(1e-4) && magnitude < kLarge);
  char text[40];
  return {text, std::to_chars(text, std::end(text), value,
                              plain ? std::chars_format::fixed
                                    : std::chars_format::scientific)
                    .ptr};
}

template <Half T> std::string format(T value) {
  double exact = toDouble(value);
  for (int decimals = 0; std::isfinite(exact); ++decimals) {
    char text[40];
    char *end = std::to_chars(text, std::end(text), exact,
                              std::chars_format::scientific, decimals)
                    .ptr;
    double rounded = 0;
    std::from_chars(text, end, rounded);
    if (fromDouble<T>(rounded).bits == value.bits)
      return format(rounded);
  }
  return format(exact);
}

template <Complex T> std::string format(T value) {
  std::string imaginary = format(value.imag());
  return format(value.real()) + (imaginary.starts_with('-') ? "" : "+") +
         imaginary + "j";
}

template <std::integral T> std::string format(T value) {
  if constexpr (std::same_as<T, bool>)
    return value ? "true" : "false";
  else
    return std::to_string(value);
}

std::string format(const std::string &value) {
  return quote(value, kMaxStringBytes);
}

/// How many entries of each axis to show, so that at most `kMaxValues` appear.
Shape chooseShown(const Shape &shape) {
  Shape shown = shape;
  for (int64_t limit : {6, 4, 2})
    if (elementCount(shown) > kMaxValues)
      for (int64_t &size : shown)
        size = std::min(size, limit);
  for (int64_t &size : shown)
    if (elementCount(shown) > kMaxValues)
      size = 1;
  return shown;
}

/// Appends the subtensor that is number `index` among those of depth `axis`.
void append(std::string &text, const Tensor &tensor, const Shape &shown,
            size_t axis, int64_t index) {
  if (axis == tensor.rank()) {
    text += visitDType(tensor.dtype(), [&]<typename T>() {
      return format(tensor.values<T>()[index]);
    });
    return;
  }
  int64_t size = tensor.shape()[axis];
  int64_t gapStart = (shown[axis] + 1) / 2, gap = size - shown[axis];
  text += '[';
  for (int64_t i = 0; i < size; ++i) {
    if (i)
      text += ", ";
    if (gap && i == gapStart) {
      text += "...";
      i += gap - 1;
    } else {
      append(text, tensor, shown, axis + 1, index * size + i);
    }
  }
  text += ']';
}

} // namespace

std::string abridge(const Tensor &tensor) {
  if (tensor.size() == 0)
    return "[]";
  std::string text;
  append(text, tensor, chooseShown(tensor.shape()), 0, 0);
  return text;
}

} // namespace kiln
