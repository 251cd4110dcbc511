#include "lib/Execution/HostCalls/LookupTable.h"

#include "lib/Execution/HostCalls/Arguments.h"

#include <mutex>

namespace kiln::host {
namespace {

std::string_view elementAt(const Tensor &tensor, int64_t index) {
  if (tensor.dtype() == DType::String)
    return tensor.values<std::string>()[index];
  size_t size = sizeOf(tensor.dtype());
  return bytesOf(tensor).substr(index * size, size);
}

void setElement(Tensor &tensor, int64_t index, std::string_view bytes) {
  if (tensor.dtype() == DType::String)
    tensor.mutableValues<std::string>()[index] = bytes;
  else
    std::ranges::copy(bytes, static_cast<char *>(tensor.mutableData()) +
                                 index * bytes.size());
}

void requireDType(const Tensor &tensor, DType dtype, std::string_view role) {
  if (tensor.dtype() != dtype)
    fail("the table's ", role, " are ", nameOf(dtype), ", not ",
         nameOf(tensor.dtype()));
}

} // namespace

void LookupTable::assign(const Tensor &keys, const Tensor &values) {
  Entries given = toEntries(keys, values);
  std::unique_lock lock(mutex);
  if (!type.isMutable && isInitialised && given != stored)
    failWith(Code::FailedPrecondition,
             "the table is already initialised, with other entries");
  stored = std::move(given);
  isInitialised = true;
}

void LookupTable::insert(const Tensor &keys, const Tensor &values) {
  requireMutable();
  Entries given = toEntries(keys, values);
  std::unique_lock lock(mutex);
  for (auto &[key, value] : given)
    stored.insert_or_assign(key, std::move(value));
}

void LookupTable::remove(const Tensor &keys) {
  requireMutable();
  requireDType(keys, type.key, "keys");
  std::unique_lock lock(mutex);
  for (int64_t i = 0; i < keys.size(); ++i)
    stored.erase(std::string(elementAt(keys, i)));
}

Tensor LookupTable::find(const Tensor &keys, const Tensor &fallback) const {
  requireDType(keys, type.key, "keys");
  requireDType(fallback, type.value, "values");
  Tensor result(type.value, shapeOfValues(keys.shape()));
  if (fallback.shape() != type.valueShape && fallback.shape() != result.shape())
    fail("the default must have shape ", toString(type.valueShape), " or ",
         toString(result.shape()), ", not ", toString(fallback.shape()));
  int64_t width = elementCount(type.valueShape);
  // TensorFlow's immutable table reads only the first default.
  int64_t period = type.isMutable ? fallback.size() : 1;

  std::shared_lock lock(mutex);
  requireInitialised();
  for (int64_t i = 0, at = 0; i < keys.size(); ++i) {
    auto found = stored.find(elementAt(keys, i));
    for (int64_t j = 0; j < width; ++j, ++at)
      setElement(result, at,
                 found == stored.end() ? elementAt(fallback, at % period)
                                       : std::string_view(found->second[j]));
  }
  return result;
}

std::vector<Tensor> LookupTable::entries() const {
  std::shared_lock lock(mutex);
  requireInitialised();
  Tensor keys(type.key, {std::ssize(stored)});
  Tensor values(type.value, shapeOfValues(keys.shape()));
  for (int64_t i = 0, at = 0; const auto &[key, value] : stored) {
    setElement(keys, i++, key);
    for (const std::string &element : value)
      setElement(values, at++, element);
  }
  return {keys, values};
}

int64_t LookupTable::size() const {
  std::shared_lock lock(mutex);
  return std::ssize(stored);
}

bool LookupTable::isReady() const {
  std::shared_lock lock(mutex);
  return isInitialised;
}

LookupTable::Entries LookupTable::toEntries(const Tensor &keys,
                                            const Tensor &values) const {
  requireDType(keys, type.key, "keys");
  requireDType(values, type.value, "values");
  if (Shape expected = shapeOfValues(keys.shape()); values.shape() != expected)
    fail("the values must have shape ", toString(expected), ", not ",
         toString(values.shape()));
  int64_t width = elementCount(type.valueShape);
  Entries given(keys.size());
  for (int64_t i = 0; i < keys.size(); ++i) {
    std::vector<std::string> value(width);
    for (int64_t j = 0; j < width; ++j)
      value[j] = elementAt(values, i * width + j);
    auto [entry, isNew] = given.try_emplace(std::string(elementAt(keys, i)));
    if (!isNew && !type.isMutable && entry->second != value)
      failWith(Code::FailedPrecondition, "entry ", i,
               " gives a second value for its key");
    entry->second = std::move(value);
  }
  return given;
}

Shape LookupTable::shapeOfValues(Shape keys) const {
  keys.insert(keys.end(), type.valueShape.begin(), type.valueShape.end());
  return keys;
}

void LookupTable::requireInitialised() const {
  if (!isInitialised)
    failWith(Code::FailedPrecondition,
             "the table is not initialised; run its initialiser first");
}

void LookupTable::requireMutable() const {
  if (!type.isMutable)
    failWith(Code::Unimplemented,
             "a HashTable cannot change; use a MutableHashTable");
}

} // namespace kiln::host
