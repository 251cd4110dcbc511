#include "runtime/Guard.h"

#include "runtime/Gpu/Gpu.h"

namespace kiln::runtime {
namespace {

constexpr int64_t kUnbound = -1;

bool bindShape(std::span<const int64_t> pattern, const Shape &shape,
               std::span<int64_t> symbols) {
  return std::ranges::equal(pattern, shape, [&](int64_t wanted, int64_t size) {
    if (wanted >= 0)
      return wanted == size;
    int64_t &value = symbols[~wanted];
    if (value == kUnbound)
      value = size;
    return value == size;
  });
}

bool areIdentical(const Tensor &a, const Tensor &b) {
  if (a.dtype() == DType::String)
    return a.shape() == b.shape() &&
           std::ranges::equal(a.values<std::string>(), b.values<std::string>());
  auto bytes = [](const Tensor &tensor) {
    return std::string_view(static_cast<const char *>(tensor.data()),
                            tensor.byteSize());
  };
  return a.shape() == b.shape() && bytes(a) == bytes(b);
}

} // namespace

bool Guard::admits(Arguments feeds, std::span<int64_t> symbols) const {
  std::ranges::fill(symbols, kUnbound);
  for (const auto &[feed, sizes] : arguments)
    if (!bindShape(sizes, feeds[feed]->shape(), symbols))
      return false;
  for (const auto &[feed, value] : constants)
    if (!areIdentical(value, toHost(*feeds[feed])))
      return false;
  return std::ranges::all_of(assumptions, [&](const Formula &zero) {
    return zero.evaluate(symbols) == 0;
  });
}

} // namespace kiln::runtime
