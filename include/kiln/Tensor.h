#pragma once

#include "kiln/DType.h"

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

namespace kiln {

/// The size of each dimension, outermost first.
using Shape = std::vector<int64_t>;

/// Formats a shape as "[2,3]". A negative size is unknown and prints as "?".
std::string toString(const Shape &shape);

/// The product of the sizes. Throws if one is negative or if it overflows.
int64_t elementCount(const Shape &shape);

/// A dense, row-major array in host memory. Copies are cheap and behave as
/// values: they share their elements until one of them is written.
class Tensor {
public:
  /// An empty float32 vector.
  Tensor() = default;

  /// A tensor of zeros, or of empty strings.
  Tensor(DType dtype, Shape shape);

  /// Copies `values`, which must have as many elements as `shape`.
  template <typename T>
  static Tensor of(Shape shape, const std::vector<T> &values) {
    Tensor tensor(dtypeOf<T>(), std::move(shape));
    tensor.expectElements(values.size());
    std::copy(values.begin(), values.end(), tensor.mutableValues<T>().begin());
    return tensor;
  }

  /// Uses memory that `elements` keeps alive, without copying it unless it is
  /// misaligned for `dtype`. The memory is never written and must not change.
  static Tensor wrap(DType dtype, Shape shape,
                     std::shared_ptr<const void> elements);

  DType dtype() const { return type; }
  const Shape &shape() const { return sizes; }
  size_t rank() const { return sizes.size(); }
  int64_t size() const { return count; }
  size_t byteSize() const { return count * sizeOf(type); }

  const void *data() const { return elements.get(); }
  /// Like `data`, but the pointer keeps the elements alive.
  const std::shared_ptr<const void> &sharedData() const { return elements; }
  /// Copies the elements first if anything else shares them.
  void *mutableData();

  /// The elements. Throws unless `T` is the type of `dtype()`.
  template <typename T> std::span<const T> values() const {
    expectDType(dtypeOf<T>());
    return {static_cast<const T *>(data()), static_cast<size_t>(count)};
  }
  template <typename T> std::span<T> mutableValues() {
    expectDType(dtypeOf<T>());
    return {static_cast<T *>(mutableData()), static_cast<size_t>(count)};
  }

private:
  Tensor(DType dtype, Shape shape, std::shared_ptr<const void> elements);
  void expectDType(DType expected) const;
  void expectElements(size_t given) const;

  DType type = DType::Float32;
  Shape sizes{0};
  int64_t count = 0;
  std::shared_ptr<const void> elements;
  bool writable = false;
};

} // namespace kiln
