// The features of `Example` and `SequenceExample` messages.

#pragma once

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Model/Formats/Unicode.h"
#include "lib/Model/Formats/proto/example.pb.h"

namespace kiln::host {

using proto::Feature;
using Strings = std::span<const std::string>;

/// One feature of each example, or of each step; null where it is absent or has
/// no kind.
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

/// What `build` makes of the `Rows` of the column called `key`.
template <typename Build>
Tensors withRows(const std::string &key, const Column &column, DType dtype,
                 Build build) {
  try {
    if (dtype == DType::Float32)
      return build(rowsOf<float>(column));
    if (dtype == DType::Int64)
      return build(rowsOf<int64_t>(column));
    if (dtype == DType::String)
      return build(rowsOf<std::string>(column));
    fail("its dtype must be float32, int64 or string, not ", nameOf(dtype));
  } catch (const Error &error) {
    failWith(error.code(), "feature ", formats::quote(key), ": ", error.what());
  }
}

/// Puts the results for key `number` of `count` among those from `first` on,
/// which come part by part, not key by key.
inline void place(Tensors parts, Tensors &results, size_t first, size_t number,
                  size_t count) {
  for (size_t part = 0; part < parts.size(); ++part)
    results[first + part * count + number] = std::move(parts[part]);
}

struct Keys {
  Strings sparse, dense, ragged;
};

/// The results of `ParseExampleV2`, for the first of `dtypes`.
Tensors parseExamples(const Tensor &serialized, const Keys &keys,
                      std::span<const std::optional<Shape>> shapes,
                      std::span<const Tensor> defaults,
                      std::span<const DType> dtypes);

} // namespace kiln::host
