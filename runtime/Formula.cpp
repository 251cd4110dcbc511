#include "runtime/Formula.h"

#include <algorithm>

namespace kiln::runtime {
namespace {

int64_t apply(Formula::Op op, int64_t a, int64_t b) {
  int64_t result = 0, divisor = std::max<int64_t>(b, 1);
  switch (op) {
  case Formula::Add:
    if (__builtin_add_overflow(a, b, &result))
      return a < 0 ? INT64_MIN : INT64_MAX;
    return result;
  case Formula::Multiply:
    if (__builtin_mul_overflow(a, b, &result))
      return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
    return result;
  case Formula::FloorDiv:
    return a / divisor - (a % divisor < 0);
  case Formula::Mod:
    return a % divisor + (a % divisor < 0 ? divisor : 0);
  case Formula::Min:
    return std::min(a, b);
  default:
    return std::max(a, b);
  }
}

} // namespace

int64_t Formula::evaluate(std::span<const int64_t> symbols) const {
  std::vector<int64_t> stack;
  stack.reserve(steps.size());
  for (auto [op, value] : steps) {
    if (op == Constant || op == Symbol) {
      stack.push_back(op == Constant ? value : symbols[value]);
      continue;
    }
    int64_t last = stack.back();
    stack.pop_back();
    stack.back() = apply(op, stack.back(), last);
  }
  return stack.back();
}

} // namespace kiln::runtime
