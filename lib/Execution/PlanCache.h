#pragma once

#include "lib/Execution/Plan.h"

namespace kiln::session {

/// A session's plans, which together keep a bounded number of variants.
/// Thread-safe.
class PlanCache {
public:
  PlanCache(ModelSource &source, Compiler &compiler, ShapePolicy policy,
            int capacity);

  /// Finds or compiles the code for a run. The match keeps its variant alive,
  /// even once the cache has dropped it.
  /// `values` are those of `feeds`.
  Plan::Match select(const Feeds &feeds, Arguments values,
                     const std::vector<std::string> &fetches,
                     const std::vector<std::string> &targets,
                     const runtime::RunContext &run);

  /// The number of variants that are kept.
  size_t size() const;

private:
  std::shared_ptr<Plan> planFor(const Feeds &feeds,
                                const std::vector<std::string> &fetches,
                                const std::vector<std::string> &targets);
  Plan::Match use(Plan::Match match);
  void trim();

  ModelSource &source;
  Compiler &compiler;
  const ShapePolicy policy;
  const int capacity;
  std::atomic<uint64_t> clock = 0;
  mutable std::mutex mutex;
  std::vector<std::shared_ptr<Plan>> plans;
};

} // namespace kiln::session
