#pragma once

#include "lib/Execution/Key.h"
#include "lib/Execution/Plan.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"

namespace kiln::execution {

/// All the loaded code of a session or an eager session. Its plans together
/// keep a bounded number of variants, and drop those that have gone unused for
/// longest. Thread-safe.
class PlanCache {
public:
  /// No one plan keeps more than `maxPerPlan`.
  PlanCache(Loader &loader, size_t capacity, size_t maxPerPlan = SIZE_MAX)
      : loader(loader), capacity(capacity), maxPerPlan(maxPerPlan) {}

  /// The plan that `key` names. If there is none, `describe` is called, without
  /// a lock. A plan stays in the cache while it has a variant or is held.
  std::shared_ptr<Plan> get(const Key &key,
                            llvm::function_ref<Task()> describe);
  void forget(const Key &key);

  /// Finds or loads the code of `plan` for a run, whose clock then starts
  /// again. The match keeps its variant alive, even once the cache has dropped
  /// it.
  Plan::Match select(Plan &plan, Arguments feeds, runtime::RunContext &run);

  /// The number of variants that are kept.
  size_t size() const;

private:
  void trim();

  Loader &loader;
  const size_t capacity, maxPerPlan;
  std::atomic<uint64_t> clock = 0;
  mutable std::mutex mutex;
  llvm::StringMap<std::shared_ptr<Plan>> plans;
  /// No less than `size()`, which is slow to find.
  size_t sizeBound = 0;
  /// The number of plans at which the empty ones are next removed.
  size_t nextSweep = 0;
};

} // namespace kiln::execution
