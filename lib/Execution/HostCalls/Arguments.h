// Reading the arguments of host calls, and building their results.

#pragma once

#include "lib/Execution/HostCalls/HostCalls.h"

#include <sstream>

namespace kiln::host {

using Tensors = std::vector<Tensor>;

/// Throws an error whose message is the parts, as a stream prints them.
template <typename... Parts>
[[noreturn]] void failWith(Code code, const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(code, message.str());
}
template <typename... Parts> [[noreturn]] void fail(const Parts &...parts) {
  failWith(Code::InvalidArgument, parts...);
}

/// The position of a string attribute's value among `choices`.
size_t choiceOf(const Call &call, std::string_view attribute,
                std::initializer_list<std::string_view> choices);
/// An integer attribute, which must be within [low, high].
int64_t integerIn(const Call &call, std::string_view attribute, int64_t low,
                  int64_t high = INT64_MAX);

/// The elements of an int32 or int64 tensor, and the reverse.
std::vector<int64_t> integersOf(const Tensor &tensor);
Tensor integerVector(DType dtype, const std::vector<int64_t> &values);

/// The row boundaries of a ragged tensor that has `count` values.
std::vector<int64_t> rowSplitsOf(const Tensor &tensor, int64_t count);
/// The length of the longest of the rows that `splits` bound.
int64_t longestRow(const std::vector<int64_t> &splits);
/// The indices, values and shape of the sparse matrix that has those rows.
Tensors sparseRows(const std::vector<int64_t> &splits, Tensor values);

template <typename T> Tensor vectorOf(const std::vector<T> &values) {
  return Tensor::of<T>({std::ssize(values)}, values);
}
template <typename T> Tensor scalarOf(T value) {
  return Tensor::of<T>({}, {std::move(value)});
}

/// The same elements, of which `shape` must have as many.
inline Tensor withShape(const Tensor &tensor, Shape shape) {
  return Tensor::wrap(tensor.dtype(), std::move(shape), tensor.sharedData());
}

/// The bytes of a tensor of numbers or bools.
inline std::string_view bytesOf(const Tensor &tensor) {
  return {static_cast<const char *>(tensor.data()), tensor.byteSize()};
}

/// The one result that applying `function` to each string gives.
template <typename Function>
Tensors mapStrings(const Tensor &strings, Function function) {
  using T = std::invoke_result_t<Function, const std::string &>;
  Tensor result(dtypeOf<T>(), strings.shape());
  std::ranges::transform(strings.values<std::string>(),
                         result.mutableValues<T>().begin(), function);
  return {result};
}

} // namespace kiln::host
