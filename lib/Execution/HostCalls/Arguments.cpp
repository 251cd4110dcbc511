#include "lib/Execution/HostCalls/Arguments.h"

#include "lib/Model/Formats/Unicode.h"

namespace kiln::host {

size_t choiceOf(const Call &call, std::string_view attribute,
                std::initializer_list<std::string_view> choices) {
  const std::string &value = call.attributes.text(attribute);
  const auto *found = std::ranges::find(choices, value);
  if (found != choices.end())
    return found - choices.begin();
  std::string listed;
  for (std::string_view choice : choices)
    listed += (listed.empty() ? "" : ", ") + formats::quote(choice);
  fail(attribute, " must be one of ", listed, ", not ", formats::quote(value));
}

int64_t integerIn(const Call &call, std::string_view attribute, int64_t low,
                  int64_t high) {
  int64_t value = call.attributes.integer(attribute);
  if (value < low)
    fail(attribute, " must be at least ", low, ", not ", value);
  if (value > high)
    fail(attribute, " must be at most ", high, ", not ", value);
  return value;
}

std::vector<int64_t> integersOf(const Tensor &tensor) {
  auto widen = [](auto values) {
    return std::vector<int64_t>(values.begin(), values.end());
  };
  return tensor.dtype() == DType::Int32 ? widen(tensor.values<int32_t>())
                                        : widen(tensor.values<int64_t>());
}

Tensor integerVector(DType dtype, const std::vector<int64_t> &values) {
  if (dtype == DType::Int32)
    return vectorOf(std::vector<int32_t>(values.begin(), values.end()));
  return vectorOf(values);
}

std::vector<int64_t> rowSplitsOf(const Tensor &tensor, int64_t count) {
  std::vector<int64_t> splits = integersOf(tensor);
  if (splits.empty() || splits.front() != 0 || splits.back() != count ||
      !std::ranges::is_sorted(splits))
    fail("the row splits must rise from 0 to ", count,
         ", the number of values");
  return splits;
}

int64_t longestRow(const std::vector<int64_t> &splits) {
  int64_t longest = 0;
  for (size_t row = 0; row + 1 < splits.size(); ++row)
    longest = std::max(longest, splits[row + 1] - splits[row]);
  return longest;
}

Tensors sparseRows(const std::vector<int64_t> &splits, Tensor values) {
  int64_t rows = std::ssize(splits) - 1;
  Tensor indices(DType::Int64, {splits.back(), 2});
  auto index = indices.mutableValues<int64_t>().begin();
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t column = 0; column < splits[row + 1] - splits[row]; ++column) {
      *index++ = row;
      *index++ = column;
    }
  return {indices, std::move(values),
          vectorOf<int64_t>({rows, longestRow(splits)})};
}

} // namespace kiln::host
