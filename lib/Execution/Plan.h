#pragma once

#include "lib/Execution/Loader.h"

#include <shared_mutex>

namespace kiln::execution {

/// The code for one task: a variant for each kind of feeds seen so far.
/// Thread-safe.
class Plan {
public:
  /// A variant, and the values that some feeds give its symbols.
  struct Match {
    std::shared_ptr<Variant> variant;
    SymbolValues symbols;
  };

  /// If `begin` is not zero, the plan is for what follows that cut.
  /// With `capacity`, it drops its oldest variants beyond that many.
  Plan(Loader &loader, Task task, size_t capacity = SIZE_MAX, size_t begin = 0)
      : loader(loader), task(std::move(task)), capacity(capacity),
        begin(begin) {}

  /// Checks `feeds` against their declarations, and finds code that is right
  /// for them. The variant is null if there is none.
  Match find(Arguments feeds) const;
  /// Compiles code for `feeds`, unless another thread just has. `run` may stop
  /// that, as `CompileScope` says.
  Match compile(Arguments feeds, const runtime::RunContext &run);
  /// Finds or compiles code, and runs it. After a cut, the feeds are what
  /// crosses that.
  std::vector<Tensor> run(Arguments feeds, const runtime::RunContext &context);

  std::vector<std::shared_ptr<Variant>> variants() const;
  bool isEmpty() const;
  /// Runs that are using `variant` keep it until they end.
  void drop(const std::shared_ptr<Variant> &variant);

private:
  /// A shape for each feed, with -1 for a size that is left unknown.
  using Shapes = std::vector<Shape>;

  Shapes chooseShapes(Arguments feeds) const;
  Match addVariant(Arguments feeds);

  Loader &loader;
  const Task task;
  const size_t capacity, begin;

  mutable std::shared_mutex variantsMutex;
  std::vector<std::shared_ptr<Variant>> kept;
  /// Held while compiling, which holds up no run of an existing variant.
  std::timed_mutex compileMutex;
  /// What was last compiled for, by feed and rank. That has an unknown size
  /// wherever an earlier shape differed. Guarded by `compileMutex`.
  std::map<std::pair<size_t, size_t>, Shape> history;
};

} // namespace kiln::execution
