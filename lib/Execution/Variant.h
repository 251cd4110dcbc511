#pragma once

#include "dialects/prim/Dim.h"
#include "kiln/Session.h"
#include "runtime/Executable.h"

namespace kiln::session {

/// The values of a compiled function's entry symbols, by id.
using SymbolValues = llvm::SmallVector<int64_t, 16>;

/// The values of the feeds of a request, in its order.
using Arguments = llvm::ArrayRef<const Tensor *>;

/// What compiled code takes for granted about the feeds, and about the
/// session's state.
struct Guard {
  struct Argument {
    size_t feed;
    /// Constants and symbols.
    Dims shape;
  };
  struct Constant {
    size_t feed;
    Tensor value;
  };

  /// Whether the code is right for `feeds`. If so, `symbols` are left with the
  /// values that those give them.
  bool admits(Arguments feeds, SymbolValues &symbols) const;
  /// Whether the code is right for what variables and accumulators hold now.
  bool admitsState() const;

  /// The feeds that are passed to the code.
  std::vector<Argument> arguments;
  /// The feeds whose values are compiled in.
  std::vector<Constant> constants;
  size_t numSymbols = 0;
  /// Expressions that must be zero.
  Dims assumptions;
  /// Each must give true. They are thread-safe.
  std::vector<std::function<bool()>> stateTests;
};

class Plan;

/// One compilation of a request, or of a piece of it.
struct Variant {
  Variant(Guard guard, runtime::Program program)
      : guard(std::move(guard)), executable(std::move(program)) {}

  /// `symbols` are what the guard found for `feeds`.
  std::vector<Tensor> run(Arguments feeds, const SymbolValues &symbols,
                          const runtime::RunContext &context);

  Guard guard;
  runtime::Executable executable;
  /// Where the code is cut short, if it is, and the plan for what follows.
  std::optional<size_t> end;
  std::shared_ptr<Plan> rest;
  /// When it was last chosen, on a clock that only orders. New is latest.
  std::atomic<uint64_t> lastUse = UINT64_MAX;
};

} // namespace kiln::session
