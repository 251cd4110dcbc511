#include "lib/Model/Formats/RawTensor.h"

#include "kiln/Error.h"
#include "lib/Model/Formats/Varint.h"
#include "runtime/Memory.h"

#include <bit>

namespace kiln::formats {
namespace {

static_assert(std::endian::native == std::endian::little,
              "tensors use little-endian bytes in place");

Error badStringLengths() {
  return {Code::DataLoss, "the lengths of its strings do not match its data; "
                          "the file is damaged, so fetch or write it again"};
}

} // namespace

std::string describe(DType dtype, const Shape &shape) {
  return std::string(nameOf(dtype)) + toString(shape);
}

void expectFitsInMemory(uint64_t count, uint64_t itemSize) {
  if (itemSize && count > runtime::memoryLimit() / itemSize)
    throw Error(Code::ResourceExhausted,
                "its " + std::to_string(count) +
                    " elements need more memory than this machine has; check "
                    "that its shape is right");
}

Tensor tensorFromBytes(DType dtype, Shape shape, std::string_view bytes,
                       std::shared_ptr<const void> owner) {
  uint64_t needed = elementCount(shape) * sizeOf(dtype);
  if (bytes.size() != needed)
    throw Error(Code::DataLoss,
                "a " + describe(dtype, shape) + " tensor needs " +
                    std::to_string(needed) + " bytes, but it has " +
                    std::to_string(bytes.size()) +
                    "; the file is truncated or damaged, so fetch or write it "
                    "again");
  if (bytes.empty())
    return {dtype, std::move(shape)};

  bool mustCopy = !owner;
  Tensor tensor =
      Tensor::wrap(dtype, std::move(shape), {std::move(owner), bytes.data()});
  // Files may use any non-zero byte for true, but code may assume 1.
  if (dtype == DType::Bool &&
      std::ranges::any_of(bytes, [](uint8_t byte) { return byte > 1; }))
    std::ranges::transform(bytes, static_cast<char *>(tensor.mutableData()),
                           [](char byte) { return byte != 0; });
  else if (mustCopy)
    tensor.mutableData();
  return tensor;
}

std::vector<uint64_t> takeStringLengths(std::string_view &bytes,
                                        int64_t count) {
  if (static_cast<uint64_t>(count) > bytes.size())
    throw badStringLengths();
  std::vector<uint64_t> lengths(count);
  for (uint64_t &length : lengths) {
    std::optional<uint64_t> value = takeVarint(bytes);
    if (!value)
      throw badStringLengths();
    length = *value;
  }
  return lengths;
}

Tensor tensorFromStrings(Shape shape, std::span<const uint64_t> lengths,
                         std::string_view bytes) {
  Tensor tensor(DType::String, std::move(shape));
  std::span<std::string> strings = tensor.mutableValues<std::string>();
  for (size_t i = 0; i < strings.size(); ++i) {
    if (lengths[i] > bytes.size())
      throw badStringLengths();
    strings[i] = bytes.substr(0, lengths[i]);
    bytes.remove_prefix(lengths[i]);
  }
  if (!bytes.empty())
    throw badStringLengths();
  return tensor;
}

} // namespace kiln::formats
