#include "lib/Api/Gradients/Integers.h"

#include "kiln/TensorFiles.h"

#include <array>
#include <numeric>

namespace kiln::gradients {
namespace {

Output constant(const Ops &ops, Shape shape, const Shape &numbers,
                DType dtype) {
  return ops.Const(convertInput(Tensor::of(std::move(shape), numbers), dtype));
}

Output flatten(const Ops &ops, const Output &tensor) {
  return ops.Reshape(tensor, Integers(-1).vector(ops));
}

} // namespace

std::optional<Ops> Integers::opsUnlessKnown(std::span<const Integers> lists) {
  for (const Integers &list : lists)
    if (const auto *tensor = std::get_if<Output>(&list.content))
      return Ops(*tensor);
  return std::nullopt;
}

Integers Integers::join(std::span<const Integers> parts) {
  if (parts.size() == 1)
    return parts.front();
  if (std::optional<Ops> ops = opsUnlessKnown(parts)) {
    std::vector<Output> vectors;
    for (const Integers &part : parts)
      vectors.push_back(part.vector(*ops));
    return Integers(ops->ConcatV2(vectors, ops->constant(0)));
  }
  Shape all;
  for (const Integers &part : parts)
    all.insert(all.end(), part.known()->begin(), part.known()->end());
  return all;
}

Integers Integers::of(const Output &tensor) {
  if (tensor.hasValue()) {
    Tensor wide = convertInput(tensor.tensor(), DType::Int64);
    std::span numbers = wide.values<int64_t>();
    return Shape(numbers.begin(), numbers.end());
  }
  Ops ops(tensor);
  Output flat = flatten(ops, tensor);
  return Integers(flat.dtype() == DType::Int32 ? flat
                                               : ops.Cast(flat, DType::Int32));
}

Output Integers::vector(const Ops &ops, DType dtype) const {
  if (known())
    return constant(ops, {std::ssize(*known())}, *known(), dtype);
  const auto &tensor = std::get<Output>(content);
  return dtype == DType::Int32 ? tensor : ops.Cast(tensor, dtype);
}

Output Integers::scalar(const Ops &ops) const {
  return known() ? constant(ops, {}, *known(), DType::Int32)
                 : ops.Squeeze(vector(ops), {.squeeze_dims = Shape{0}});
}

Integers Integers::count() const {
  if (known())
    return std::ssize(*known());
  const auto &tensor = std::get<Output>(content);
  return Integers(Ops(tensor).Shape(tensor));
}

Integers Integers::product() const {
  if (known())
    return elementCount(*known());
  const auto &tensor = std::get<Output>(content);
  Ops ops(tensor);
  return Integers(ops.Prod(tensor, ops.constant(0), {.keep_dims = true}));
}

Integers Integers::operator[](const Integers &positions) const {
  Integers places = positions % count();
  if (std::optional<Ops> ops = opsUnlessKnown(std::array{*this, places}))
    return Integers(ops->Gather(vector(*ops), places.vector(*ops)));
  Shape chosen = *places.known();
  for (int64_t &place : chosen)
    place = known()->at(place);
  return chosen;
}

Integers Integers::slice(const Integers &begin, const Integers &end) const {
  if (std::optional<Ops> ops = opsUnlessKnown(std::array{*this, begin, end}))
    return Integers(ops->StridedSlice(vector(*ops), begin.vector(*ops),
                                      end.vector(*ops),
                                      Integers(1).vector(*ops)));
  auto place = [&](const Integers &position) {
    int64_t given = position.known()->at(0), size = std::ssize(*known());
    return known()->begin() +
           std::clamp<int64_t>(given < 0 ? given + size : given, 0, size);
  };
  return Shape(place(begin), place(end));
}

Integers Integers::before(const Integers &end) const { return slice(0, end); }

Integers Integers::from(const Integers &begin) const {
  return slice(begin, INT32_MAX);
}

Integers Integers::with(const Integers &positions,
                        const Integers &values) const {
  Integers places = positions % count(), each = places * 0 + values;
  if (std::optional<Ops> ops = opsUnlessKnown(std::array{*this, each}))
    return Integers(
        ops->DynamicStitch({range(count()).vector(*ops), places.vector(*ops)},
                           {vector(*ops), each.vector(*ops)}));
  Shape changed = *known();
  for (size_t i = 0; i < places.known()->size(); ++i)
    changed.at((*places.known())[i]) = (*each.known())[i];
  return changed;
}

Integers Integers::without(const Integers &others) const {
  if (std::optional<Ops> ops = opsUnlessKnown(std::array{*this, others}))
    return Integers(ops->ListDiff(vector(*ops), others.vector(*ops)).out);
  Shape rest = *known();
  for (int64_t other : *others.known())
    std::erase(rest, other);
  return rest;
}

Integers Integers::combine(const char *type, const Integers &x,
                           const Integers &y,
                           int64_t (*fold)(int64_t, int64_t)) {
  if (std::optional<Ops> ops = opsUnlessKnown(std::array{x, y}))
    return Integers(ops->opBuilder(type)
                        .addInput(x.vector(*ops))
                        .addInput(y.vector(*ops))
                        .build()
                        .output(0));
  const Shape &left = *x.known(), &right = *y.known();
  Shape result(left.size() == 1 ? right.size() : left.size());
  for (size_t i = 0; i < result.size(); ++i)
    result[i] = fold(left[left.size() == 1 ? 0 : i],
                     right.at(right.size() == 1 ? 0 : i));
  return result;
}

Integers operator+(const Integers &x, const Integers &y) {
  return Integers::combine("AddV2", x, y,
                           [](int64_t a, int64_t b) { return a + b; });
}

Integers operator-(const Integers &x, const Integers &y) {
  return Integers::combine("Sub", x, y,
                           [](int64_t a, int64_t b) { return a - b; });
}

Integers operator*(const Integers &x, const Integers &y) {
  return Integers::combine("Mul", x, y,
                           [](int64_t a, int64_t b) { return a * b; });
}

Integers operator%(const Integers &x, const Integers &y) {
  return Integers::combine("FloorMod", x, y, [](int64_t a, int64_t b) {
    if (b <= 0)
      throw Error(Code::InvalidArgument,
                  "a scalar has no axis " + std::to_string(a));
    return (a % b + b) % b;
  });
}

Integers max(const Integers &x, const Integers &y) {
  return Integers::combine("Maximum", x, y,
                           [](int64_t a, int64_t b) { return std::max(a, b); });
}

Integers range(const Integers &end) {
  if (std::optional<Ops> ops = Integers::opsUnlessKnown({&end, 1}))
    return Integers(
        ops->Range(ops->constant(0), end.scalar(*ops), ops->constant(1)));
  Shape numbers(end.known()->at(0));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Output columns(const Ops &ops, const Integers &x, const Integers &y) {
  if (!x.known() || !y.known())
    return ops.Pack({x.vector(ops), y.vector(ops)}, {.axis = 1});
  Shape rows;
  for (size_t i = 0; i < x.known()->size(); ++i)
    rows.insert(rows.end(), {(*x.known())[i], y.known()->at(i)});
  return constant(ops, {std::ssize(*x.known()), 2}, rows, DType::Int32);
}

Integers shapeOf(const Output &tensor) {
  if (!tensor.dtype())
    return Integers::of(Ops(tensor).VariableShape(tensor));
  PartialShape shape = tensor.shape();
  return shape.isStatic() ? Integers(*shape.sizes())
                          : Integers(Ops(tensor).Shape(tensor));
}

Integers rankOf(const Output &tensor) {
  if (tensor.dtype())
    if (PartialShape shape = tensor.shape(); shape.sizes())
      return std::ssize(*shape.sizes());
  return shapeOf(tensor).count();
}

} // namespace kiln::gradients
