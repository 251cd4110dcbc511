#pragma once

#include "kiln/Operation.h"

#include <concepts>
#include <variant>

namespace kiln {

class Operand;
class Ops;

/// What an op takes as an input: a tensor, or what becomes a constant.
///
///     ops.Sum(x, 0);
///     ops.Pad(x, {{0, 0}, {1, 1}});
///     ops.Reshape(x, {rows, -1});
///
/// Numbers take the dtype that the op needs there. Where it leaves the choice
/// open, they are int32, int64 if they are that wide, or float32. A `Tensor`
/// keeps its dtype.
class TensorLike {
public:
  template <std::convertible_to<Output> T>
  TensorLike(const T &tensor) : value(static_cast<Output>(tensor)) {}
  TensorLike(Tensor tensor) : value(std::move(tensor)) {}
  TensorLike(const Operand &operand);

  template <typename T>
    requires std::is_arithmetic_v<T>
  TensorLike(T number) : TensorLike(Shape(), std::vector<T>{number}) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  TensorLike(const std::vector<T> &numbers)
      : TensorLike({std::ssize(numbers)}, numbers) {}
  TensorLike(const std::string &text)
      : value(Tensor::of<std::string>({}, {text})) {}
  TensorLike(const char *text) : TensorLike(std::string(text)) {}

  /// The items, which must have one shape, stacked along a new first axis.
  TensorLike(std::initializer_list<TensorLike> items);

  /// The dtype that it must have, unless it is only numbers.
  std::optional<DType> dtype() const;
  /// That dtype, or else the one that its numbers have by default.
  DType naturalDType() const;
  /// Null unless it is the output of an op.
  const Output *output() const { return std::get_if<Output>(&value); }

  /// Builds it with `ops`, with `dtype` for its numbers. Throws InvalidArgument
  /// if that cannot hold them.
  Output toOutput(const Ops &ops, DType dtype) const;

private:
  struct Numbers {
    /// Of bool, int64, uint64 or float64.
    Tensor values;
    DType natural;
  };

  template <typename T> TensorLike(Shape shape, const std::vector<T> &numbers) {
    using Wide = std::conditional_t<
        std::same_as<T, bool>, bool,
        std::conditional_t<
            std::floating_point<T>, double,
            std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>>;
    value = Numbers{
        Tensor::of<Wide>(std::move(shape), {numbers.begin(), numbers.end()}),
        std::same_as<T, bool>    ? DType::Bool
        : std::floating_point<T> ? DType::Float32
        : sizeof(T) > 4          ? DType::Int64
                                 : DType::Int32};
  }

  /// Its elements as one tensor, unless some are outputs of ops.
  std::optional<Tensor> toTensor(DType dtype) const;

  std::variant<Tensor, Output, Numbers, std::vector<TensorLike>> value;
};

/// The same, for an input that is a list of tensors.
struct TensorLikes {
  TensorLikes(std::initializer_list<TensorLike> items) : items(items) {}
  template <std::convertible_to<TensorLike> T>
  TensorLikes(const std::vector<T> &items)
      : items(items.begin(), items.end()) {}

  std::vector<TensorLike> items;
};

} // namespace kiln
