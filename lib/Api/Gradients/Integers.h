#pragma once

#include "kiln/Ops.h"

namespace kiln::gradients {

/// A list of sizes, axes or positions. Arithmetic on known lists builds no op,
/// and on others it builds the ops that do the same, so a rule is written once
/// for both. A number is a list of one, which broadcasts.
class Integers {
public:
  Integers(int64_t number) : content(Shape{number}) {}
  Integers(Shape numbers) : content(std::move(numbers)) {}
  /// Joins lists.
  Integers(std::initializer_list<Integers> parts)
      : Integers(join({parts.begin(), parts.size()})) {}
  static Integers join(std::span<const Integers> parts);
  /// The elements of an integer tensor of any rank.
  static Integers of(const Output &tensor);

  /// Null unless all are known.
  const Shape *known() const { return std::get_if<Shape>(&content); }
  Output vector(const Ops &ops, DType dtype = DType::Int32) const;
  /// The only element, as int32.
  Output scalar(const Ops &ops) const;

  Integers count() const;
  Integers product() const;
  /// A negative position counts from the end, as in the next three.
  Integers operator[](const Integers &positions) const;
  Integers before(const Integers &end) const;
  Integers from(const Integers &begin) const;
  /// A copy that has `values` at `positions`.
  Integers with(const Integers &positions, const Integers &values) const;
  /// Those that are not among `others`.
  Integers without(const Integers &others) const;

  friend Integers operator+(const Integers &x, const Integers &y);
  friend Integers operator-(const Integers &x, const Integers &y);
  friend Integers operator*(const Integers &x, const Integers &y);
  /// Not negative. `y` must be positive, unless `x` is empty.
  friend Integers operator%(const Integers &x, const Integers &y);
  friend Integers max(const Integers &x, const Integers &y);
  /// 0, 1 and so on, short of `end`.
  friend Integers range(const Integers &end);
  /// A tensor of int32 with the columns `x` and `y`.
  friend Output columns(const Ops &ops, const Integers &x, const Integers &y);
  friend Integers shapeOf(const Output &tensor);
  friend Integers rankOf(const Output &tensor);

private:
  /// Takes a vector of int32.
  explicit Integers(const Output &vector) : content(vector) {}
  static std::optional<Ops> opsUnlessKnown(std::span<const Integers> lists);
  static Integers combine(const char *type, const Integers &x,
                          const Integers &y, int64_t (*fold)(int64_t, int64_t));
  Integers slice(const Integers &begin, const Integers &end) const;

  std::variant<Shape, Output> content;
};

/// For a handle, the shape of its variable.
Integers shapeOf(const Output &tensor);
Integers rankOf(const Output &tensor);

inline Integers repeat(int64_t number, const Integers &count) {
  return range(count) * 0 + number;
}

} // namespace kiln::gradients
