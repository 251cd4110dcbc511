#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Hashes.h"

#include <farmhash.h>

#include <numeric>

namespace kiln::host {
namespace {

/// Strings or int64s, in ragged rows.
struct Column {
  std::string text(int64_t index) const {
    return isText() ? values.values<std::string>()[index]
                    : std::to_string(values.values<int64_t>()[index]);
  }
  bool isText() const { return values.dtype() == DType::String; }

  Tensor values;
  std::vector<int64_t> splits;
  bool isDense = false;
};

/// The inputs are the indices, the values and the shapes of the sparse columns,
/// and then the dense ones.
std::vector<Column> columnsOf(const Call &call) {
  int64_t sparse = call.attributes.integer("sparse");
  std::vector<Column> columns;
  for (int64_t i = 0; i < sparse; ++i) {
    int64_t rows = call.input(2 * sparse + i).values<int64_t>()[0];
    Tensor splits(DType::Int64, {rows + 1});
    std::span ends = splits.mutableValues<int64_t>();
    std::span indices = call.input(i).values<int64_t>();
    for (size_t at = 0; at < indices.size(); at += 2) {
      if (indices[at] < (at ? indices[at - 2] : 0) || indices[at] >= rows)
        fail("the rows of column ", i, " are out of order, or outside [0, ",
             rows, ")");
      ++ends[indices[at] + 1];
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    columns.push_back({call.input(sparse + i), integersOf(splits)});
  }
  for (const Tensor &dense :
       call.inputs.subspan(3 * sparse, call.attributes.integer("dense"))) {
    Column &column = columns.emplace_back(Column{dense, {}, true});
    for (int64_t row = 0; row <= dense.shape()[0]; ++row)
      column.splits.push_back(row * dense.shape()[1]);
  }
  if (columns.empty())
    fail("there are no columns to cross");
  for (const Column &column : columns)
    if (column.splits.size() != columns[0].splits.size())
      fail("the columns differ in their numbers of rows");
  return columns;
}

/// `add(total, number, column, index)` takes in one value of each column in
/// turn. The choice from the last column changes fastest.
template <typename T, typename Add>
Tensors cross(const Call &call, const T &start, Add add) {
  std::vector<Column> columns = columnsOf(call);
  std::vector<int64_t> splits{0};
  for (size_t row = 0; row + 1 < columns[0].splits.size(); ++row) {
    Shape counts;
    for (const Column &column : columns)
      counts.push_back(column.splits[row + 1] - column.splits[row]);
    if (elementCount(counts) > INT64_MAX - splits.back())
      fail("there are too many crosses");
    splits.push_back(splits.back() + elementCount(counts));
  }
  Tensor values(dtypeOf<T>(), {splits.back()});
  auto out = values.mutableValues<T>().begin();
  for (size_t row = 0; row + 1 < splits.size(); ++row)
    for (int64_t choice = 0, count = splits[row + 1] - splits[row];
         choice < count; ++choice, ++out) {
      *out = start;
      for (int64_t number = 0, period = count; const Column &column : columns) {
        int64_t size = column.splits[row + 1] - column.splits[row];
        period /= size;
        add(*out, number++, column,
            column.splits[row] + choice / period % size);
      }
    }
  return sparseRows(splits, values);
}

Tensors join(const Call &call, const std::string &separator) {
  return cross(call, std::string(),
               [&](std::string &text, int64_t number, const Column &column,
                   int64_t index) {
                 text += (number ? separator : "") + column.text(index);
               });
}

/// TensorFlow's FingerprintCat64.
uint64_t concatenate(uint64_t first, uint64_t second) {
  constexpr uint64_t kFactor = 0xc6a4a7935bd1e995;
  auto fold = [](uint64_t x) { return x ^ x >> 47; };
  return fold(
      fold((first ^ kFactor ^ fold(second * kFactor) * kFactor) * kFactor) *
      kFactor);
}

/// Without a `key`, the hash of the first value starts the chain.
template <typename Hash>
Tensors toBuckets(const Call &call, int64_t buckets, std::optional<int64_t> key,
                  Hash hash) {
  if (buckets < 0)
    fail("num_buckets cannot be negative");
  Tensors results = cross(
      call, key.value_or(0),
      [&](int64_t &total, int64_t number, const Column &column, int64_t index) {
        total = key || number ? concatenate(total, hash(column, index))
                              : hash(column, index);
      });
  for (int64_t &value : results[1].mutableValues<int64_t>())
    value = static_cast<uint64_t>(value) % (buckets ? buckets : INT64_MAX);
  return results;
}

uint64_t fingerprint(const Column &column, int64_t index) {
  if (!column.isText())
    return column.values.values<int64_t>()[index];
  const std::string &text = column.values.values<std::string>()[index];
  return util::Fingerprint64(text.data(), text.size());
}

Tensors crossHashed(const Call &call) {
  size_t count = call.inputs.size();
  bool isStrong = call.scalar<bool>(count - 2);
  std::span salt = call.input(count - 1).values<int64_t>();
  if (salt.size() != 2)
    fail("the salt must have 2 elements, not ", salt.size());
  return toBuckets(
      call, call.scalar<int64_t>(count - 3), {},
      [&](const Column &column, int64_t index) -> uint64_t {
        if (column.isDense && !isStrong)
          return fingerprint(column, index);
        // TensorFlow hashes only the low half of an integer.
        std::string bytes =
            column.isText()
                ? column.text(index)
                : std::string(bytesOf(column.values).substr(8 * index, 4));
        return isStrong ? sipHash(bytes, salt[0], salt[1])
                        : util::Fingerprint64(bytes.data(), bytes.size());
      });
}

} // namespace

void addCrossCalls(Registry &registry) {
  registry["SparseCross"] = [](const Call &call) {
    if (call.resultTypes[1] == DType::String)
      return join(call, "_X_");
    return toBuckets(call, call.attributes.integer("num_buckets"),
                     call.attributes.integer("hash_key"), fingerprint);
  };
  registry["SparseCrossV2"] = [](const Call &call) {
    return join(call, call.scalar<std::string>(call.inputs.size() - 1));
  };
  registry["SparseCrossHashed"] = crossHashed;
}

} // namespace kiln::host
