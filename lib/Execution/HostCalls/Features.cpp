#include "lib/Execution/HostCalls/Features.h"

#include <unordered_map>

namespace kiln::host {
namespace {

/// `shape` is that of the result.
template <typename T>
Tensor toFixedLength(const Rows<T> &rows, const Column &column,
                     const Shape &shape, size_t size, const Tensor &fallback) {
  Tensor result(dtypeOf<T>(), shape);
  for (size_t i = 0; i < column.size(); ++i) {
    std::span<const T> row = column[i] ? rows.row(i) : fallback.values<T>();
    if (!column[i] && row.size() != size)
      fail("example ", i, " lacks it, and there is no default");
    if (row.size() != size)
      fail("example ", i, " has ", row.size(), " values, not ", size);
    std::ranges::copy(row, result.mutableValues<T>().begin() + i * size);
  }
  return result;
}

/// `shape` is that of the result, with an unknown size at `axis`.
template <typename T>
Tensor toPadded(const Rows<T> &rows, Shape shape, size_t axis,
                const Tensor &padding) {
  if (padding.size() != 1)
    fail("its length varies, so its default must be one value to pad with");
  int64_t stride = elementCount({shape.begin() + axis + 1, shape.end()});
  int64_t longest = longestRow(rows.splits);
  shape[axis] = stride ? longest / stride : 0;
  Tensor result(dtypeOf<T>(), shape);
  std::ranges::fill(result.mutableValues<T>(), padding.values<T>().front());
  for (size_t i = 0; i + 1 < rows.splits.size(); ++i)
    if (int64_t size = std::ssize(rows.row(i)); stride ? size % stride : size)
      fail("example ", i, " has ", size, " values, which is no multiple of ",
           stride);
  for (size_t i = 0; i + 1 < rows.splits.size(); ++i)
    std::ranges::copy(rows.row(i),
                      result.mutableValues<T>().begin() + i * longest);
  return result;
}

class Examples {
public:
  Examples(const Tensor &serialized, const Keys &keys)
      : batch(serialized.shape()), messages(serialized.size()) {
    for (Strings group : {keys.sparse, keys.dense, keys.ragged})
      for (const std::string &key : group)
        columns.try_emplace(key, messages.size());
    for (size_t i = 0; i < messages.size(); ++i) {
      if (!messages[i].ParseFromString(serialized.values<std::string>()[i]))
        fail("example ", i, " is not a serialised Example");
      for (const proto::Features::Entry &entry :
           messages[i].features().feature())
        if (auto found = columns.find(entry.key()); found != columns.end())
          found->second[i] =
              entry.value().kind_case() ? &entry.value() : nullptr;
    }
  }

  /// The indices, values and shape.
  Tensors sparse(const std::string &key, DType dtype) const {
    return withRows(key, columns.at(key), dtype, [&](const auto &rows) {
      Tensor values = vectorOf(rows.values);
      if (!batch.empty())
        return sparseRows(rows.splits, values);
      Tensor indices(DType::Int64, {values.size(), 1});
      for (int64_t next = 0; int64_t &index : indices.mutableValues<int64_t>())
        index = next++;
      return Tensors{indices, values, vectorOf(values.shape())};
    });
  }

  Tensor dense(const std::string &key, const Shape &declared,
               const Tensor &fallback) const {
    Shape shape = batch;
    shape.insert(shape.end(), declared.begin(), declared.end());
    return withRows(key, columns.at(key), fallback.dtype(),
                    [&](const auto &rows) -> Tensors {
                      if (!declared.empty() && declared.front() < 0)
                        return {toPadded(rows, shape, batch.size(), fallback)};
                      if (fallback.size() > 0 && fallback.shape() != declared)
                        fail("its default has shape ",
                             toString(fallback.shape()), ", not ",
                             toString(declared));
                      return {toFixedLength(rows, columns.at(key), shape,
                                            elementCount(declared), fallback)};
                    })
        .front();
  }

  /// The values and row splits. A single example has no splits.
  Tensors ragged(const std::string &key, DType dtype, DType splitType) const {
    return withRows(key, columns.at(key), dtype, [&](const auto &rows) {
      return Tensors{vectorOf(rows.values),
                     batch.empty() ? Tensor(splitType, {0})
                                   : integerVector(splitType, rows.splits)};
    });
  }

private:
  Shape batch;
  std::vector<proto::Example> messages;
  std::unordered_map<std::string_view, Column> columns;
};

} // namespace

Tensors parseExamples(const Tensor &serialized, const Keys &keys,
                      std::span<const std::optional<Shape>> shapes,
                      std::span<const Tensor> defaults,
                      std::span<const DType> dtypes) {
  Examples examples(serialized, keys);
  size_t count = keys.sparse.size();
  Tensors results(3 * count);
  for (size_t i = 0; i < count; ++i)
    place(examples.sparse(keys.sparse[i], dtypes[count + i]), results, 0, i,
          count);
  for (size_t i = 0; i < keys.dense.size(); ++i)
    results.push_back(examples.dense(keys.dense[i], *shapes[i], defaults[i]));

  size_t first = results.size();
  count = keys.ragged.size();
  results.resize(first + 2 * count);
  for (size_t i = 0; i < count; ++i)
    place(examples.ragged(keys.ragged[i], dtypes[first + i],
                          dtypes[first + count + i]),
          results, first, i, count);
  return results;
}

} // namespace kiln::host
