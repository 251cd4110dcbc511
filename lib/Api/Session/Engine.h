#pragma once

#include "lib/Api/Session/ModelSource.h"
#include "lib/Execution/PlanCache.h"

namespace kiln::session {

/// All that an open session owns. Thread-safe.
class Engine {
public:
  /// What an engine may have in common with its owner.
  struct Shared {
    std::shared_ptr<runtime::ResourceManager> resources;
    /// If this is null, the engine starts threads of its own.
    std::shared_ptr<runtime::ThreadPool> threads;
  };

  /// Loads the model and, if it `initializes`, restores its variables and runs
  /// its init op.
  Engine(const ModelOrigin &origin, const SessionOptions &options,
         Shared shared, bool initializes = true,
         const std::stop_token &cancellation = {});

  std::shared_ptr<const model::Model> model() { return source.current(); }
  const std::shared_ptr<runtime::ResourceManager> &state() const {
    return runner.resources();
  }

  /// `cancellation` takes the place of that in `options`. Only the caller's
  /// feeds let ops touch the files that they name.
  std::vector<Tensor> run(const Feeds &feeds,
                          const std::vector<std::string> &fetches,
                          const RunOptions &options,
                          std::stop_token cancellation,
                          bool feedsAreCallers = true);

  bool hasGpu() const { return runner.gpu != nullptr; }
  SessionStatistics statistics() const;

private:
  std::shared_ptr<execution::Plan>
  planFor(const Feeds &feeds, const std::vector<std::string> &fetches,
          const std::vector<std::string> &targets);

  const runtime::Clock::time_point created = runtime::Clock::now();
  runtime::Runner runner;
  ModelSource source;
  execution::Loader loader;
  execution::PlanCache plans;
  const ShapePolicy policy;
  const bool isSoft, isGpuOptional, checksFeedShapes;
  const Precision precision;
  Milliseconds loadTime{};
};

} // namespace kiln::session
