#include "kiln/Tensor.h"

#include "kiln/Error.h"
#include "runtime/Memory.h"

#include <cstring>

namespace kiln {
namespace {

/// Leaves room to multiply by the size of any element.
constexpr int64_t kMaxElements = int64_t{1} << 56;

/// New elements: a copy of `source`, or zeros if that is null.
std::shared_ptr<const void> makeElements(DType dtype, int64_t count,
                                         const void *source) {
  if (dtype == DType::String) {
    if (count > 1 << 16 && count > runtime::memoryLimit() / sizeof(std::string))
      throw Error(Code::ResourceExhausted, "out of memory: cannot allocate " +
                                               std::to_string(count) +
                                               " strings");
    auto strings = std::make_shared<std::vector<std::string>>(count);
    if (source)
      std::copy_n(static_cast<const std::string *>(source), count,
                  strings->begin());
    return {strings, strings->data()};
  }
  size_t bytes = count * sizeOf(dtype);
  std::shared_ptr<void> memory = runtime::allocate(bytes);
  if (source)
    std::memcpy(memory.get(), source, bytes);
  else
    std::memset(memory.get(), 0, bytes);
  return memory;
}

} // namespace

std::string toString(const Shape &shape) {
  std::string text = "[";
  for (int64_t size : shape) {
    if (text.size() > 1)
      text += ',';
    text += size < 0 ? "?" : std::to_string(size);
  }
  return text + "]";
}

int64_t elementCount(const Shape &shape) {
  int64_t nonZero = 1;
  bool empty = false;
  for (int64_t size : shape) {
    if (size < 0)
      throw Error(Code::InvalidArgument,
                  "shape " + toString(shape) + " is not fully known");
    empty |= size == 0;
    if (__builtin_mul_overflow(nonZero, size ? size : 1, &nonZero) ||
        nonZero > kMaxElements)
      throw Error(Code::InvalidArgument,
                  "shape " + toString(shape) + " has too many elements");
  }
  return empty ? 0 : nonZero;
}

Tensor::Tensor(DType dtype, Shape shape)
    : type(dtype), sizes(std::move(shape)), count(elementCount(sizes)),
      elements(makeElements(dtype, count, nullptr)), writable(true) {}

Tensor::Tensor(DType dtype, Shape shape, std::shared_ptr<const void> elements)
    : type(dtype), sizes(std::move(shape)), count(elementCount(sizes)),
      elements(std::move(elements)) {}

Tensor Tensor::wrap(DType dtype, Shape shape,
                    std::shared_ptr<const void> elements) {
  Tensor tensor(dtype, std::move(shape), std::move(elements));
  size_t alignment = std::min(sizeOf(dtype), alignof(int64_t));
  if (reinterpret_cast<uintptr_t>(tensor.data()) % alignment)
    tensor.mutableData();
  return tensor;
}

void *Tensor::mutableData() {
  if (!writable || elements.use_count() > 1) {
    elements = makeElements(type, count, data());
    writable = true;
  }
  return const_cast<void *>(data());
}

void Tensor::expectDType(DType expected) const {
  if (expected != type)
    throw Error(Code::InvalidArgument,
                "the tensor holds " + std::string(nameOf(type)) + ", not " +
                    std::string(nameOf(expected)));
}

void Tensor::expectElements(size_t given) const {
  if (given != static_cast<size_t>(count))
    throw Error(Code::InvalidArgument,
                "shape " + toString(sizes) + " needs " + std::to_string(count) +
                    " values, but " + std::to_string(given) + " were given");
}

} // namespace kiln
