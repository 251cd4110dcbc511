#pragma once

#include "lib/Execution/Devices.h"
#include "lib/Execution/PlanCache.h"

namespace kiln::session {

/// All that an open session owns. Thread-safe.
class Engine {
public:
  /// Loads the model and, if it `initializes`, restores its variables and runs
  /// its init op.
  Engine(const ModelOrigin &origin, const SessionOptions &options,
         std::shared_ptr<runtime::ResourceManager> manager,
         bool initializes = true, const std::stop_token &cancellation = {});

  std::shared_ptr<const model::Model> model() { return source.current(); }
  const std::shared_ptr<runtime::ResourceManager> &state() const {
    return resources;
  }

  /// `cancellation` takes the place of that in `options`. Only the caller's
  /// feeds let ops touch the files that they name.
  std::vector<Tensor> run(const Feeds &feeds,
                          const std::vector<std::string> &fetches,
                          const RunOptions &options,
                          std::stop_token cancellation,
                          bool feedsAreCallers = true);

  SessionStatistics statistics() const;

private:
  const runtime::Clock::time_point created = runtime::Clock::now();
  GpuClaim claim;
  ModelSource source;
  std::shared_ptr<runtime::ResourceManager> resources;
  runtime::ThreadPool threads;
  Compiler compiler;
  PlanCache plans;
  std::optional<Milliseconds> timeout;
  Milliseconds loadTime{};
};

} // namespace kiln::session
