#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace kiln::runtime {

/// An integer expression over symbols, as plain data. It means what the
/// compiler's `Dim` does: arithmetic saturates, and a divisor is at least one.
struct Formula {
  enum Op { Constant, Symbol, Add, Multiply, FloorDiv, Mod, Min, Max };
  struct Step {
    Op op = Constant;
    /// The constant, or the symbol's number.
    int64_t value = 0;
  };

  int64_t evaluate(std::span<const int64_t> symbols) const;

  /// Each operator follows its two operands.
  std::vector<Step> steps;
};

} // namespace kiln::runtime
