#include "kiln/TensorLike.h"

#include "kiln/Operators.h"
#include "kiln/TensorFiles.h"
#include "lib/Api/Ops/Build.h"
#include "lib/Model/Formats/Elements.h"

namespace kiln {
namespace {

using Items = std::vector<TensorLike>;

Tensor convert(const Tensor &numbers, DType dtype) {
  bool isReal = formats::visitDType(dtype, []<typename T>() {
    return !std::integral<T> && !std::same_as<T, std::string>;
  });
  if (numbers.size() == 0)
    return {dtype, numbers.shape()};
  if (numbers.dtype() != DType::Int64 || !isReal)
    return convertInput(numbers, dtype);
  // An integer rounds to a float, as it does in C++ and in Python.
  std::span<const int64_t> integers = numbers.values<int64_t>();
  return convertInput(
      Tensor::of<double>(numbers.shape(), {integers.begin(), integers.end()}),
      dtype);
}

Tensor stack(const std::vector<Tensor> &items, DType dtype) {
  Shape shape = items.empty() ? Shape() : items.front().shape();
  for (const Tensor &item : items)
    if (item.shape() != shape || item.dtype() != dtype)
      throw Error(Code::InvalidArgument,
                  "the items of a list must be alike, but one is " +
                      std::string(nameOf(dtype)) + " " + toString(shape) +
                      " and another " + std::string(nameOf(item.dtype())) +
                      " " + toString(item.shape()));
  shape.insert(shape.begin(), std::ssize(items));
  Tensor stacked(dtype, shape);
  formats::visitDType(dtype, [&]<typename T>() {
    auto next = stacked.mutableValues<T>().begin();
    for (const Tensor &item : items)
      next = std::ranges::copy(item.values<T>(), next).out;
  });
  return stacked;
}

} // namespace

TensorLike::TensorLike(const Operand &operand) {
  if (const Tensor *number = operand.number())
    value = Numbers{*number, number->dtype() == DType::Float64 ? DType::Float32
                             : number->dtype() == DType::Bool  ? DType::Bool
                                                               : DType::Int32};
  else
    value = *operand.tensor();
}

TensorLike::TensorLike(std::initializer_list<TensorLike> items)
    : value(Items(items)) {}

std::optional<DType> TensorLike::dtype() const {
  if (const Output *given = output())
    return given->dtype();
  if (const auto *tensor = std::get_if<Tensor>(&value))
    return tensor->dtype();
  if (const auto *items = std::get_if<Items>(&value))
    for (const TensorLike &item : *items)
      if (std::optional<DType> found = item.dtype())
        return found;
  return std::nullopt;
}

DType TensorLike::naturalDType() const {
  if (std::optional<DType> fixed = dtype())
    return *fixed;
  if (const auto *numbers = std::get_if<Numbers>(&value))
    return numbers->natural;
  const auto *items = std::get_if<Items>(&value);
  if (!items || items->empty())
    return DType::Int32;
  DType widest = DType::Bool;
  for (const TensorLike &item : *items)
    widest = ops::wider(widest, item.naturalDType());
  return widest;
}

std::optional<Tensor> TensorLike::toTensor(DType dtype) const {
  if (const auto *tensor = std::get_if<Tensor>(&value))
    return *tensor;
  if (const auto *numbers = std::get_if<Numbers>(&value))
    return convert(numbers->values, dtype);
  if (output())
    return std::nullopt;
  std::vector<Tensor> items;
  for (const TensorLike &item : std::get<Items>(value)) {
    std::optional<Tensor> tensor = item.toTensor(dtype);
    if (!tensor)
      return std::nullopt;
    items.push_back(std::move(*tensor));
  }
  return stack(items, dtype);
}

Output TensorLike::toOutput(const Ops &ops, DType wanted) const {
  if (const Output *given = output())
    return *given;
  wanted = dtype().value_or(wanted);
  if (std::optional<Tensor> constant = toTensor(wanted))
    return ops.Const(*constant);
  std::vector<Output> items;
  for (const TensorLike &item : std::get<Items>(value))
    items.push_back(item.toOutput(ops, wanted));
  return ops.Pack(items);
}

} // namespace kiln
