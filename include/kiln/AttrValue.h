#pragma once

#include "kiln/Tensor.h"

#include <initializer_list>
#include <optional>
#include <string>
#include <variant>

namespace kiln {

/// A shape in which -1 is an unknown size, and whose rank may be unknown.
class PartialShape {
public:
  PartialShape(Shape sizes) : known(std::move(sizes)) {}
  PartialShape(std::initializer_list<int64_t> sizes) : known(sizes) {}
  static PartialShape unknownRank() { return PartialShape(std::nullopt); }

  /// Absent if the rank is unknown.
  const std::optional<Shape> &sizes() const { return known; }
  /// Whether the rank and every size are known.
  bool isStatic() const {
    return known &&
           std::ranges::none_of(*known, [](int64_t size) { return size < 0; });
  }
  /// Whether some tensor could have both shapes.
  bool isCompatibleWith(const PartialShape &other) const {
    return !known || !other.known ||
           std::ranges::equal(*known, *other.known, [](int64_t a, int64_t b) {
             return a < 0 || b < 0 || a == b;
           });
  }

private:
  explicit PartialShape(std::nullopt_t) {}

  std::optional<Shape> known;
};

/// Such as "[?,3]", or "<unknown>" if the rank is.
inline std::string toString(const PartialShape &shape) {
  return shape.sizes() ? toString(*shape.sizes()) : "<unknown>";
}

/// Names a function in a graph's library.
struct FunctionName {
  std::string name;
};

/// The value of an attribute of an op.
using AttrValue =
    std::variant<bool, int64_t, float, std::string, DType, PartialShape, Tensor,
                 FunctionName, std::vector<int64_t>, std::vector<float>,
                 std::vector<std::string>, std::vector<DType>,
                 std::vector<PartialShape>, std::vector<FunctionName>,
                 std::vector<bool>, std::vector<Tensor>>;

} // namespace kiln
