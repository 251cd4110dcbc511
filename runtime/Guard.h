#pragma once

#include "kiln/Tensor.h"
#include "runtime/Formula.h"

#include <optional>

namespace kiln::runtime {

/// The values of the feeds of a request, in its order.
using Arguments = std::span<const Tensor *const>;

/// Names a part of a session's state whose shape the compiler needs.
struct StateName {
  enum Kind { Variable, Accumulator };

  Kind kind = Variable;
  /// That of a variable is part of its name.
  std::string container;
  std::string name;
};

struct StateShape {
  StateName state;
  /// Absent if it holds nothing. A size that is not known is -1.
  std::optional<Shape> shape;
};

/// What compiled code takes for granted about the feeds, and about the
/// session's state.
struct Guard {
  struct Argument {
    size_t feed = 0;
    /// For each axis, its size or the complement of a symbol's number.
    std::vector<int64_t> sizes;
  };
  struct Constant {
    size_t feed = 0;
    Tensor value;
  };

  /// Whether the code is right for `feeds`. If so, `symbols`, of which there
  /// must be `numSymbols`, are left with the values that those give them.
  bool admits(Arguments feeds, std::span<int64_t> symbols) const;

  /// The feeds that are passed to the code.
  std::vector<Argument> arguments;
  /// The feeds whose values are compiled in.
  std::vector<Constant> constants;
  size_t numSymbols = 0;
  /// Each must be zero.
  std::vector<Formula> assumptions;
  /// Each variable must have no value, or one that fits the shape. Each
  /// accumulator must have exactly the shape.
  std::vector<StateShape> state;
};

} // namespace kiln::runtime
