// The lowerings have checked that the keys, dtypes and shapes pair up.

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Model/Formats/Unicode.h"
#include "lib/Model/Formats/proto/example.pb.h"

#include <unordered_map>

namespace kiln::host {
namespace {

using proto::Feature;
using Strings = std::span<const std::string>;

struct Keys {
  Strings sparse, dense, ragged;
};

/// One feature of each example; null where it is absent or has no kind.
using Column = std::vector<const Feature *>;

/// The values of a column, as ragged rows.
template <typename T> struct Rows {
  std::span<const T> row(size_t index) const {
    return std::span(values).subspan(splits[index],
                                     splits[index + 1] - splits[index]);
  }

  std::vector<T> values;
  std::vector<int64_t> splits{0};
};

/// Null if the feature holds another type.
template <typename T> auto *valuesOf(const Feature &feature) {
  if constexpr (std::same_as<T, float>)
    return feature.has_float_list() ? &feature.float_list().value() : nullptr;
  else if constexpr (std::same_as<T, int64_t>)
    return feature.has_int64_list() ? &feature.int64_list().value() : nullptr;
  else
    return feature.has_bytes_list() ? &feature.bytes_list().value() : nullptr;
}

template <typename T> Rows<T> rowsOf(const Column &column) {
  Rows<T> rows;
  for (const Feature *feature : column) {
    if (feature) {
      auto *values = valuesOf<T>(*feature);
      if (!values)
        fail("example ", rows.splits.size() - 1, " does not hold ",
             nameOf(dtypeOf<T>()), " values");
      rows.values.insert(rows.values.end(), values->begin(), values->end());
    }
    rows.splits.push_back(std::ssize(rows.values));
  }
  return rows;
}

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
    return withRows(key, dtype, [&](const auto &rows) {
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
    return withRows(key, fallback.dtype(),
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
    return withRows(key, dtype, [&](const auto &rows) {
      return Tensors{vectorOf(rows.values),
                     batch.empty() ? Tensor(splitType, {0})
                                   : integerVector(splitType, rows.splits)};
    });
  }

private:
  template <typename Build>
  Tensors withRows(const std::string &key, DType dtype, Build build) const {
    try {
      const Column &column = columns.at(key);
      if (dtype == DType::Float32)
        return build(rowsOf<float>(column));
      if (dtype == DType::Int64)
        return build(rowsOf<int64_t>(column));
      if (dtype == DType::String)
        return build(rowsOf<std::string>(column));
      fail("its dtype must be float32, int64 or string, not ", nameOf(dtype));
    } catch (const Error &error) {
      failWith(error.code(), "feature ", formats::quote(key), ": ",
               error.what());
    }
  }

  Shape batch;
  std::vector<proto::Example> messages;
  std::unordered_map<std::string_view, Column> columns;
};

Tensors parse(const Call &call, const Keys &keys) {
  Examples examples(call.input(0), keys);
  Tensors results(call.resultTypes.size());
  // The results for each kind of feature come part by part, not key by key.
  auto place = [&](Tensors parts, size_t first, size_t stride) {
    for (size_t part = 0; part < parts.size(); ++part)
      results[first + part * stride] = std::move(parts[part]);
  };
  size_t at = 0, count = keys.sparse.size();
  for (size_t i = 0; i < count; ++i)
    place(examples.sparse(keys.sparse[i], call.resultTypes[count + i]), i,
          count);
  at = 3 * count;

  auto shapes = call.attributes.list<std::optional<Shape>>("dense_shapes");
  auto defaults = call.inputs.last(keys.dense.size());
  for (size_t i = 0; i < keys.dense.size(); ++i)
    results[at++] = examples.dense(keys.dense[i], *shapes[i], defaults[i]);

  count = keys.ragged.size();
  for (size_t i = 0; i < count; ++i, ++at)
    place(examples.ragged(keys.ragged[i], call.resultTypes[at],
                          call.resultTypes[at + count]),
          at, count);
  return results;
}

/// Each key is an input of its own, between the names and the defaults.
Tensors parseExample(const Call &call) {
  size_t dense =
      call.attributes.list<std::optional<Shape>>("dense_shapes").size();
  std::vector<std::string> keys;
  for (size_t i = 2; i < call.inputs.size() - dense; ++i)
    keys.push_back(call.scalar<std::string>(i));
  return parse(call, {Strings(keys).first(keys.size() - dense),
                      Strings(keys).last(dense)});
}

} // namespace

void addExampleCalls(Registry &registry) {
  registry["ParseExample"] = parseExample;
  registry["ParseExampleV2"] = [](const Call &call) {
    auto keys = [&](size_t i) { return call.input(i).values<std::string>(); };
    return parse(call, {keys(2), keys(3), keys(4)});
  };
  registry["ParseSingleExample"] = [](const Call &call) {
    return parse(call, {call.attributes.list<std::string>("sparse_keys"),
                        call.attributes.list<std::string>("dense_keys")});
  };
}

} // namespace kiln::host
