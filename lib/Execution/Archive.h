// The binary form of compiled models and of the cache's artifacts. An overload
// of `fields`, in this namespace, lists a structure once for both directions.
// Compiled models store those that are listed here, so a change to one needs a
// new `kFormatVersion`.

#pragma once

#include "kiln/TensorSpec.h"
#include "lib/Model/Formats/Crc32c.h"
#include "runtime/Memory.h"
#include "runtime/ProgramImage.h"

#include <utility>

namespace kiln::archive {

/// Covers compiled models and runtime/Abi.h. Every release must load what
/// earlier releases wrote.
constexpr uint64_t kFormatVersion = 2;

template <typename T, typename Kind>
concept Is = std::same_as<std::remove_const_t<T>, Kind>;

void fields(auto &a, Is<TensorSpec> auto &x) { a(x.name, x.dtype, x.shape); }
void fields(auto &a, Is<runtime::GpuKernel::Product> auto &x) {
  a(x.a, x.b, x.transposeA, x.transposeB);
}
void fields(auto &a, Is<runtime::Formula::Step> auto &x) { a(x.op, x.value); }
void fields(auto &a, Is<runtime::Formula> auto &x) { a(x.steps); }
void fields(auto &a, Is<runtime::GpuKernel::Plain> auto &x) {
  a(x.symbol, x.threads, x.blocks, x.dtype, x.elements, x.tolerance);
}
void fields(auto &a, Is<runtime::GpuKernel> auto &x) {
  a(x.threads, x.numDims, x.numBuffers, x.checks, x.product);
  if (a.version >= 2)
    a(x.plain);
}
void fields(auto &a, Is<runtime::HostSite> auto &x) {
  a(x.callee, x.node, x.attributes, x.resultTypes);
}
void fields(auto &a, Is<runtime::HostSite::Attribute> auto &x) {
  a(x.name, x.value);
}
void fields(auto &a, Is<runtime::ProgramImage::Kernel> auto &x) {
  a(x.name, x.symbol, x.gpu, x.isDivisible);
}
void fields(auto &a, Is<runtime::ProgramImage> auto &x) {
  a(x.main, x.prepare, x.kernels, x.launches, x.hostCalls, x.constants,
    x.variables, x.preparedVariables);
}

inline size_t paddingAfter(size_t bytes) {
  return -bytes % runtime::kAlignment;
}

template <typename T> std::string_view bytesOf(const T &number) {
  return {reinterpret_cast<const char *>(&number), sizeof(number)};
}

class Writer {
public:
  explicit Writer(const std::function<void(std::string_view)> &sink)
      : sink(sink) {}

  void operator()(const auto &...values) { (put(values), ...); }

  void raw(std::string_view bytes) {
    constexpr size_t kBufferBytes = 1 << 16;
    crc = formats::crc32c(bytes, crc);
    written += bytes.size();
    if (buffer.size() + bytes.size() < kBufferBytes) {
      buffer += bytes;
      return;
    }
    sink(std::exchange(buffer, {}));
    sink(bytes);
  }

  void finish() { sink(buffer.append(bytesOf(crc))); }

  const uint64_t version = kFormatVersion;

private:
  template <typename T> void put(const T &value) {
    if constexpr (std::is_floating_point_v<T>)
      raw(bytesOf(value));
    else if constexpr (std::is_scalar_v<T>)
      raw(bytesOf(static_cast<int64_t>(value)));
    else
      fields(*this, value);
  }
  void put(const std::string &text) {
    put(text.size());
    raw(text);
  }
  template <typename T> void put(const std::vector<T> &items) {
    put(items.size());
    for (const T &item : items)
      put(item);
  }
  template <typename T> void put(const std::optional<T> &maybe) {
    put(maybe.has_value());
    if (maybe)
      put(*maybe);
  }
  template <typename... T> void put(const std::variant<T...> &choice) {
    put(choice.index());
    std::visit(*this, choice);
  }
  void put(const Tensor &tensor) {
    (*this)(tensor.dtype(), tensor.shape());
    if (tensor.dtype() == DType::String) {
      for (const std::string &text : tensor.values<std::string>())
        put(text);
      return;
    }
    raw(std::string(paddingAfter(written), 0));
    raw({static_cast<const char *>(tensor.data()), tensor.byteSize()});
  }

  const std::function<void(std::string_view)> &sink;
  std::string buffer;
  size_t written = 0;
  uint32_t crc = 0;
};

inline Error damaged() {
  return {Code::DataLoss, "it is truncated or damaged; copy it again"};
}

class Reader {
public:
  /// Tensors stay in `bytes`, which `owner` keeps alive. If that is null, they
  /// are copied.
  Reader(std::string_view bytes, std::shared_ptr<const void> owner)
      : start(bytes.data()), rest(bytes), owner(std::move(owner)) {}

  void operator()(auto &...values) { (get(values), ...); }

  std::string_view raw(uint64_t count) {
    if (count > rest.size())
      throw damaged();
    rest.remove_prefix(count);
    return {rest.data() - count, count};
  }
  template <typename T> T number() {
    T value;
    raw(sizeof(T)).copy(reinterpret_cast<char *>(&value), sizeof(T));
    return value;
  }

  uint64_t version = kFormatVersion;

private:
  /// Every item takes at least a word.
  size_t checkCount(uint64_t count) const {
    if (count > rest.size() / sizeof(int64_t))
      throw damaged();
    return count;
  }

  template <typename T> void get(T &value) {
    if constexpr (std::is_floating_point_v<T>)
      value = number<T>();
    else if constexpr (std::is_scalar_v<T>)
      value = static_cast<T>(number<int64_t>());
    else
      fields(*this, value);
  }
  void get(DType &dtype) {
    std::optional<DType> found = dtypeFromNumber(number<int64_t>());
    if (!found)
      throw damaged();
    dtype = *found;
  }
  void get(std::string &text) { text = raw(number<uint64_t>()); }
  template <typename T> void get(std::vector<T> &items) {
    for (size_t left = checkCount(number<uint64_t>()); left; --left)
      get(items.emplace_back());
  }
  template <typename T> void get(std::optional<T> &maybe) {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): then read.
    if (T value{}; number<int64_t>()) {
      get(value);
      maybe = std::move(value);
    }
  }
  template <typename... T> void get(std::variant<T...> &choice) {
    uint64_t index = number<uint64_t>(), each = 0;
    if (!((index == each++ && (get(choice.template emplace<T>()), true)) ||
          ...))
      throw damaged();
  }
  void get(Tensor &tensor) {
    DType dtype = DType::Float32;
    Shape shape;
    (*this)(dtype, shape);
    int64_t count = elementCount(shape);
    if (dtype == DType::String) {
      checkCount(count);
      tensor = Tensor(dtype, shape);
      for (std::string &text : tensor.mutableValues<std::string>())
        get(text);
      return;
    }
    raw(paddingAfter(rest.data() - start));
    tensor =
        Tensor::wrap(dtype, shape, {owner, raw(count * sizeOf(dtype)).data()});
    if (!owner)
      tensor.mutableData();
  }

  const char *start;
  std::string_view rest;
  std::shared_ptr<const void> owner;
};

} // namespace kiln::archive
