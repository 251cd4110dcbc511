// Sorting and hashing. These calls give positions, and kernels move the data.

#include "lib/Execution/HostCalls/HostCalls.h"
#include "lib/Model/Formats/Elements.h"

#include <numeric>
#include <unordered_map>
#include <utility>

namespace kiln::host {
namespace {

using Positions = std::vector<int64_t>;

Tensor toVector(const Positions &positions) {
  return Tensor::of({std::ssize(positions)}, positions);
}

/// Calls `visitor` on the elements, if C++ can compare them.
template <typename Visitor> void visitValues(const Tensor &x, Visitor visitor) {
  formats::visitDType(x.dtype(), [&]<typename T>() {
    if constexpr (std::totally_ordered<T>)
      visitor(x.values<T>());
    else
      throw Error(Code::InvalidArgument,
                  "cannot compare " + std::string(nameOf(x.dtype())));
  });
}

/// The number of slices along the first axis, and the elements in each.
std::pair<int64_t, int64_t> rowsOf(const Tensor &x) {
  if (x.rank() == 0)
    throw Error(Code::InvalidArgument, "a scalar has no rows");
  int64_t count = x.shape().front();
  return {count, count ? x.size() / count : 0};
}

/// A total order, in which NaN is the greatest.
template <typename T> bool isLess(const T &a, const T &b) {
  if constexpr (std::floating_point<T>)
    return a < b || (std::isnan(b) && !std::isnan(a));
  else
    return a < b;
}

/// Puts the first `k` of `order` in order. Equal elements keep theirs.
template <typename T>
void sortLeading(std::span<const T> row, Positions &order, int64_t k,
                 bool descending) {
  auto precedes = [&](int64_t i, int64_t j) {
    if (isLess(row[i], row[j]))
      return !descending;
    return isLess(row[j], row[i]) ? descending : i < j;
  };
  std::iota(order.begin(), order.end(), 0);
  std::nth_element(order.begin(), order.begin() + k, order.end(), precedes);
  std::sort(order.begin(), order.begin() + k, precedes);
}

std::vector<Tensor> leadingPositions(const Call &call) {
  const Tensor &x = call.input(0);
  int64_t k = call.scalar<int64_t>(1);
  if (x.rank() == 0 || k < 0 || k > x.shape().back())
    throw Error(Code::InvalidArgument, "k is outside the rows");
  Shape shape = x.shape();
  int64_t length = std::exchange(shape.back(), k);
  Tensor result(DType::Int64, shape);
  if (result.size() == 0)
    return {result};
  auto out = result.mutableValues<int64_t>().begin();
  bool descending = call.attributes.flag("descending");
  Positions order(length);
  visitValues(x, [&](auto values) {
    for (int64_t start = 0; start < x.size(); start += length) {
      sortLeading(values.subspan(start, length), order, k, descending);
      out = std::copy_n(order.begin(), k, out);
    }
  });
  return {result};
}

std::vector<Tensor> orderOfRows(const Call &call) {
  auto [count, width] = rowsOf(call.input(0));
  auto values = call.input(0).values<int64_t>();
  Positions order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](int64_t i, int64_t j) {
    auto a = values.subspan(i * width, width);
    auto b = values.subspan(j * width, width);
    auto [inA, inB] = std::ranges::mismatch(a, b);
    return inA == a.end() ? i < j : *inA < *inB;
  });
  return {toVector(order)};
}

/// Serves a hash table as both its hash and its equality.
template <typename T> struct RowKeys {
  size_t operator()(std::span<const T> row) const {
    size_t hash = 0;
    for (const T &element : row)
      hash = hash * 1000003 + std::hash<T>()(element);
    return hash;
  }
  bool operator()(std::span<const T> a, std::span<const T> b) const {
    return std::ranges::equal(a, b);
  }
};

std::vector<Tensor> distinctRows(const Call &call) {
  auto [count, width] = rowsOf(call.input(0));
  Positions firsts, numbers;
  visitValues(call.input(0), [&]<typename T>(std::span<const T> values) {
    std::unordered_map<std::span<const T>, int64_t, RowKeys<T>, RowKeys<T>>
        seen;
    for (int64_t i = 0; i < count; ++i) {
      std::span<const T> row = values.subspan(i * width, width);
      int64_t number = std::ssize(firsts);
      // A row with a NaN equals none, and would only lengthen its bucket.
      if (RowKeys<T>()(row, row))
        number = seen.try_emplace(row, number).first->second;
      if (number == std::ssize(firsts))
        firsts.push_back(i);
      numbers.push_back(number);
    }
  });
  return {toVector(firsts), toVector(numbers)};
}

} // namespace

void addSearchCalls(Registry &registry) {
  registry["LeadingPositions"] = leadingPositions;
  registry["OrderOfRows"] = orderOfRows;
  registry["DistinctRows"] = distinctRows;
}

} // namespace kiln::host
