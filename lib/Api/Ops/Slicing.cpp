// Subscripts become one `StridedSlice`.

#include "kiln/Operators.h"

#include "kiln/TensorFiles.h"

namespace kiln {
namespace {

/// A vector of int64: a constant, if all the positions are numbers.
Output pack(const Ops &ops, const std::vector<Operand> &positions) {
  if (std::ranges::none_of(positions, &Operand::tensor)) {
    std::vector<int64_t> numbers;
    numbers.reserve(positions.size());
    for (const Operand &position : positions)
      numbers.push_back(
          convertInput(*position.number(), DType::Int64).values<int64_t>()[0]);
    return ops.constant({std::ssize(numbers)}, numbers);
  }
  std::vector<Output> scalars;
  for (const Operand &position : positions) {
    Output scalar = position.toOutput(ops, DType::Int64);
    scalars.push_back(scalar.dtype() == DType::Int32
                          ? ops.Cast(scalar, DType::Int64)
                          : scalar);
  }
  return ops.Pack(scalars);
}

} // namespace

Output slice(const Output &x, const std::vector<Subscript> &subscripts) {
  constexpr size_t kMaxSubscripts = 31;
  if (subscripts.size() > kMaxSubscripts)
    throw Error(Code::InvalidArgument, "there are too many subscripts");
  std::vector<Operand> begin(subscripts.size(), 0), end = begin,
                                                    step(subscripts.size(), 1);
  int64_t noBegin = 0, noEnd = 0, ellipsis = 0, added = 0, dropped = 0;
  for (size_t i = 0; i < subscripts.size(); ++i) {
    int64_t bit = int64_t{1} << i;
    const auto &item = subscripts[i].item;
    if (const auto *position = std::get_if<Operand>(&item)) {
      begin[i] = end[i] = *position;
      dropped |= bit;
    } else if (const auto *range = std::get_if<Range>(&item)) {
      begin[i] = range->begin.value_or(0);
      end[i] = range->end.value_or(0);
      step[i] = range->step.value_or(1);
      noBegin |= range->begin ? 0 : bit;
      noEnd |= range->end ? 0 : bit;
    } else {
      (std::holds_alternative<NewAxis>(item) ? added : ellipsis) |= bit;
    }
  }
  Ops ops(x);
  std::array bounds{pack(ops, begin), pack(ops, end), pack(ops, step)};
  return ops.StridedSlice(x, bounds[0], bounds[1], bounds[2],
                          {.begin_mask = noBegin,
                           .end_mask = noEnd,
                           .ellipsis_mask = ellipsis,
                           .new_axis_mask = added,
                           .shrink_axis_mask = dropped});
}

Output Output::operator[](const Subscript &subscript) const {
  return slice(*this, {subscript});
}

Output Output::operator[](std::initializer_list<Subscript> subscripts) const {
  return slice(*this, subscripts);
}

} // namespace kiln
