#include "lib/Model/Formats/TensorSlices.h"

#include "kiln/Error.h"

#include <bit>
#include <charconv>
#include <cstring>
#include <iterator>
#include <sstream>

namespace kiln::formats {
namespace {

void appendBigEndian(std::string &key, __uint128_t value, int bytes) {
  while (bytes--)
    key += static_cast<char>(value >> 8 * bytes);
}

/// A number of n bytes is n one bits, a zero, and 7n-1 bits of value. A
/// negative one is the complement of the encoding of its complement.
void appendSigned(std::string &key, int64_t value) {
  uint64_t magnitude = value < 0 ? ~value : value;
  int bytes = std::bit_width(magnitude) / 7 + 1;
  __uint128_t code = ((__uint128_t{1} << bytes) - 1) << 7 * bytes | magnitude;
  appendBigEndian(key, value < 0 ? ~code : code, bytes);
}

bool parseSize(std::string_view text, int64_t &size) {
  auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  return error == std::errc() && end == text.end() && size >= 0;
}

bool parseExtents(const std::string &text, Extents &extents) {
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, ':');) {
    Extent &extent = extents.emplace_back();
    size_t comma = part.find(',');
    if (part != "-" && !(comma != part.npos &&
                         parseSize(part.substr(0, comma), extent.start) &&
                         parseSize(part.substr(comma + 1), extent.length)))
      return false;
  }
  return true;
}

/// The position in a row-major `outer` of the element that is number `flat` in
/// `inner`.
int64_t offsetIn(const Extents &outer, const Extents &inner, int64_t flat) {
  int64_t offset = 0, stride = 1;
  for (size_t axis = inner.size(); axis--;) {
    int64_t index = inner[axis].start + flat % inner[axis].length;
    offset += (index - outer[axis].start) * stride;
    flat /= inner[axis].length;
    stride *= outer[axis].length;
  }
  return offset;
}

} // namespace

std::string sliceKey(std::string_view name, std::span<const Extent> extents) {
  std::string key(1, '\0');
  for (char byte : name) {
    key += byte;
    if (byte == '\0' || byte == '\xff')
      key += static_cast<char>(~byte);
  }
  int rankBytes = (std::bit_width(extents.size()) + 7) / 8;
  key += {'\0', '\1', static_cast<char>(rankBytes)};
  appendBigEndian(key, extents.size(), rankBytes);
  for (const Extent &extent : extents) {
    appendSigned(key, extent.start);
    appendSigned(key, extent.length);
  }
  return key;
}

std::optional<Extents> resolve(Extents extents, const Shape &shape) {
  if (extents.size() != shape.size())
    return std::nullopt;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    auto &[start, length] = extents[axis];
    if (length == -1)
      length = shape[axis];
    if (start < 0 || length < 0 || start > shape[axis] - length)
      return std::nullopt;
  }
  return extents;
}

Shape sizesOf(const Extents &extents) {
  Shape sizes;
  sizes.reserve(extents.size());
  for (const Extent &extent : extents)
    sizes.push_back(extent.length);
  return sizes;
}

Extents intersect(Extents a, const Extents &b) {
  for (size_t axis = 0; axis < a.size(); ++axis) {
    int64_t start = std::max(a[axis].start, b[axis].start);
    int64_t end = std::min(a[axis].start + a[axis].length,
                           b[axis].start + b[axis].length);
    a[axis] = {start, std::max<int64_t>(end - start, 0)};
  }
  return a;
}

void copyOverlap(const Tensor &source, const Extents &from, Tensor &target,
                 const Extents &to) {
  Extents shared = intersect(from, to);
  int64_t count = elementCount(sizesOf(shared));
  int64_t rowLength = shared.empty() ? 1 : shared.back().length;
  size_t width = sizeOf(source.dtype());
  void *elements = target.mutableData();
  for (int64_t flat = 0; flat < count; flat += rowLength) {
    int64_t read = offsetIn(from, shared, flat);
    int64_t written = offsetIn(to, shared, flat);
    if (source.dtype() == DType::String)
      std::copy_n(&source.values<std::string>()[read], rowLength,
                  static_cast<std::string *>(elements) + written);
    else
      std::memcpy(static_cast<char *>(elements) + written * width,
                  static_cast<const char *>(source.data()) + read * width,
                  rowLength * width);
  }
}

SliceSpec parseSliceSpec(const std::string &text) {
  std::istringstream stream(text);
  std::vector<std::string> words(std::istream_iterator<std::string>(stream),
                                 {});
  SliceSpec spec;
  bool isValid = words.size() >= 2 && parseExtents(words.back(), spec.extents);
  for (size_t i = 0; i + 1 < words.size(); ++i)
    isValid &= parseSize(words[i], spec.shape.emplace_back());
  if (!isValid || !resolve(spec.extents, spec.shape))
    throw Error(Code::InvalidArgument,
                "'" + text +
                    "' is not a shape and a slice within it, such as "
                    "'200 2 100,50:-'");
  return spec;
}

} // namespace kiln::formats
