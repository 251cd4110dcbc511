#pragma once

#include "runtime/Executable.h"
#include "runtime/Guard.h"

#include "llvm/ADT/SmallVector.h"

namespace kiln::execution {

using runtime::Arguments;

/// The values of a compiled function's entry symbols, by id.
using SymbolValues = llvm::SmallVector<int64_t, 16>;

class Plan;

/// A loaded artifact: the code for a request, or for a piece of it.
struct Variant {
  Variant(runtime::Guard guard, runtime::Program program)
      : guard(std::move(guard)), executable(std::move(program)) {}

  /// Whether the code is right for `feeds`. If so, `symbols` are left with the
  /// values that those give them.
  bool admits(Arguments feeds, SymbolValues &symbols) const;
  /// Whether the code is right for what variables and accumulators hold now.
  bool admitsState() const;
  /// `symbols` are what `admits` found for `feeds`.
  std::vector<Tensor> run(Arguments feeds, const SymbolValues &symbols,
                          const runtime::RunContext &context);

  const runtime::Guard guard;
  /// For each of the guard's conditions on the state.
  std::vector<std::function<bool()>> stateTests;
  runtime::Executable executable;
  /// Where the code is cut short, if it is, and the plan for what follows.
  std::optional<size_t> cut;
  std::shared_ptr<Plan> rest;
  /// When it was last chosen, on a clock that only orders. New is latest.
  std::atomic<uint64_t> lastUse = UINT64_MAX;
};

} // namespace kiln::execution
