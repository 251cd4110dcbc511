// Arithmetic, slicing and printing for the tensors of any environment, with the
// meanings that TensorFlow gives Python's operators.

#pragma once

#include "kiln/Ops.h"

#include <concepts>
#include <iosfwd>

namespace kiln {

/// A tensor, or a number that takes the dtype of the tensor beside it.
class Operand {
public:
  template <std::convertible_to<Output> T>
  Operand(const T &tensor) : value(static_cast<Output>(tensor)) {}
  template <std::integral T> Operand(T number) {
    if constexpr (std::same_as<T, bool>)
      value = Tensor::of<bool>({}, {number});
    else if constexpr (std::is_signed_v<T>)
      value = Tensor::of<int64_t>({}, {number});
    else
      value = Tensor::of<uint64_t>({}, {number});
  }
  template <std::floating_point T>
  Operand(T number) : value(Tensor::of<double>({}, {number})) {}

  /// Null for a number.
  const Output *tensor() const { return std::get_if<Output>(&value); }
  /// Null for a tensor.
  const Tensor *number() const { return std::get_if<Tensor>(&value); }
  /// The tensor, or the number as a constant of `dtype`. Throws InvalidArgument
  /// if that cannot hold it.
  Output toOutput(const Ops &ops, DType dtype) const;

private:
  std::variant<Tensor, Output> value;
};

// Operands broadcast, and tensors must have the same dtype.
Output operator+(const Operand &x, const Operand &y);
Output operator-(const Operand &x, const Operand &y);
Output operator*(const Operand &x, const Operand &y);
/// Integers give float64, or float32 if they are narrower than 32 bits.
Output operator/(const Operand &x, const Operand &y);
/// The remainder of `floorDivide`, which has the sign of `y`.
Output operator%(const Operand &x, const Operand &y);
Output floorDivide(const Operand &x, const Operand &y);
Output pow(const Operand &x, const Operand &y);
Output operator-(const Output &x);

Output operator==(const Operand &x, const Operand &y);
Output operator!=(const Operand &x, const Operand &y);
Output operator<(const Operand &x, const Operand &y);
Output operator<=(const Operand &x, const Operand &y);
Output operator>(const Operand &x, const Operand &y);
Output operator>=(const Operand &x, const Operand &y);

// Logical for booleans, and bitwise for integers.
Output operator&(const Operand &x, const Operand &y);
Output operator|(const Operand &x, const Operand &y);
Output operator^(const Operand &x, const Operand &y);
Output operator~(const Output &x);

/// The product of matrices, or of broadcast batches of them.
Output matmul(const Output &a, const Output &b);

/// Python's `begin:end:step`. A negative position counts from the end.
struct Range {
  std::optional<Operand> begin = {}, end = {}, step = {};
};
struct NewAxis {};
/// As many whole axes as the other subscripts leave.
struct Ellipsis {};

/// One item of `x[{2, Range{1, -1}, NewAxis()}]`.
class Subscript {
public:
  template <std::convertible_to<Operand> T>
  Subscript(const T &position) : item(Operand(position)) {}
  Subscript(Range range) : item(std::move(range)) {}
  Subscript(NewAxis axis) : item(axis) {}
  Subscript(Ellipsis rest) : item(rest) {}

private:
  friend Output slice(const Output &, const std::vector<Subscript> &);
  std::variant<Operand, Range, NewAxis, Ellipsis> item;
};

/// What `Output::operator[]` does, for any number of subscripts.
Output slice(const Output &x, const std::vector<Subscript> &subscripts);

/// Such as `float32 [2] = [1, 2.5]`, with the values abridged. A tensor that
/// has no value prints its name in their place.
std::ostream &operator<<(std::ostream &stream, const Output &tensor);
std::ostream &operator<<(std::ostream &stream, const Tensor &tensor);

} // namespace kiln
