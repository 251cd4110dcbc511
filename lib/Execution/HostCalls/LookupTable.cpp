#include "lib/Execution/HostCalls/LookupTable.h"

#include "lib/Execution/HostCalls/Arguments.h"

#include <mutex>

namespace kiln::host {
namespace {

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

std::string_view elementAt(const Tensor &tensor, int64_t index) {
  if (tensor.dtype() == DType::String)
    return tensor.values<std::string>()[index];
  size_t size = sizeOf(tensor.dtype());
  return bytesOf(tensor).substr(index * size, size);
}

LookupTable::LookupTable(Type given)
    : type(std::move(given)),
      stored(type.buckets
                 ? makeBuckets(*type.buckets, type.key == DType::String)
                 : makeHashMap()),
      isInitialised(type.isMutable) {}

void LookupTable::assign(const Tensor &keys, const Tensor &values) {
  if (type.isMutable) {
    Shape list{keys.size()};
    Rows rows =
        type.buckets && values.size() == elementCount(shapeOfValues(list))
            ? toRows(withShape(keys, list),
                     withShape(values, shapeOfValues(list)))
            : toRows(keys, values);
    std::unique_lock lock(mutex);
    return stored->setRows(std::move(rows));
  }
  Rows rows = toRows(keys, values);
  std::unique_ptr<Entries> given = makeHashMap();
  given->insert({rows.rbegin(), rows.rend()});
  auto firstMissing = [&](const Entries &from) {
    return std::ranges::find_if(rows, [&](const Entries::Entry &row) {
      const Entries::Value *value = from.find(row.first);
      return !value || *value != row.second;
    });
  };
  if (auto changed = firstMissing(*given); changed != rows.end())
    failWith(Code::FailedPrecondition, "entry ", changed - rows.begin(),
             " gives a second value for its key");
  std::unique_lock lock(mutex);
  if (isInitialised &&
      (given->size() != stored->size() || firstMissing(*stored) != rows.end()))
    failWith(Code::FailedPrecondition,
             "the table is already initialised, with other entries");
  stored = std::move(given);
  isInitialised = true;
}

void LookupTable::insert(const Tensor &keys, const Tensor &values) {
  requireMutable();
  Rows rows = toRows(keys, values);
  std::unique_lock lock(mutex);
  stored->insert(std::move(rows));
}

void LookupTable::remove(const Tensor &keys) {
  requireMutable();
  requireDType(keys, type.key, "keys");
  std::unique_lock lock(mutex);
  for (int64_t i = 0; i < keys.size(); ++i)
    stored->erase(elementAt(keys, i));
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
    const Entries::Value *found = stored->find(elementAt(keys, i));
    for (int64_t j = 0; j < width; ++j, ++at)
      setElement(result, at,
                 found ? std::string_view((*found)[j])
                       : elementAt(fallback, at % period));
  }
  return result;
}

bool LookupTable::hasId(std::string_view key) const {
  if (type.key != DType::String || type.value != DType::Int64 ||
      !type.valueShape.empty())
    fail("the table must be from strings to int64");
  std::shared_lock lock(mutex);
  requireInitialised();
  const Entries::Value *found = stored->find(key);
  return found && found->front().find_first_not_of('\xff') != std::string::npos;
}

std::vector<Tensor> LookupTable::entries() const {
  std::shared_lock lock(mutex);
  requireInitialised();
  Rows rows = stored->rows();
  int64_t count = std::ssize(rows), width = elementCount(type.valueShape);
  Tensor keys(type.key, type.buckets ? Shape{count, 1} : Shape{count});
  Tensor values(type.value,
                type.buckets ? Shape{count, width} : shapeOfValues({count}));
  for (int64_t i = 0; i < count; ++i) {
    setElement(keys, i, rows[i].first);
    for (int64_t at = i * width; const std::string &element : rows[i].second)
      setElement(values, at++, element);
  }
  return {keys, values};
}

int64_t LookupTable::size() const {
  std::shared_lock lock(mutex);
  return stored->size();
}

bool LookupTable::isReady() const {
  std::shared_lock lock(mutex);
  return isInitialised;
}

LookupTable::Rows LookupTable::toRows(const Tensor &keys,
                                      const Tensor &values) const {
  requireDType(keys, type.key, "keys");
  requireDType(values, type.value, "values");
  if (Shape expected = shapeOfValues(keys.shape()); values.shape() != expected)
    fail("the values must have shape ", toString(expected), ", not ",
         toString(values.shape()));
  int64_t width = elementCount(type.valueShape);
  Rows rows(keys.size());
  for (int64_t i = 0; i < keys.size(); ++i) {
    rows[i].first = elementAt(keys, i);
    for (int64_t j = 0; j < width; ++j)
      rows[i].second.emplace_back(elementAt(values, i * width + j));
  }
  return rows;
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
