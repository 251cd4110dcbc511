#include "lib/Api/Session/Engine.h"

#include "lib/Model/Formats/FileError.h"
#include "lib/Api/Session/SavedTables.h"

namespace kiln::session {
namespace {

using runtime::Clock;

std::vector<Tensor> runProfiled(const Plan::Match &match, Arguments feeds,
                                runtime::RunContext context,
                                std::vector<KernelLaunch> &profile) {
  std::vector<runtime::LaunchRecord> records;
  context.launches = &records;
  Clock::time_point origin = Clock::now();
  std::vector<Tensor> results =
      match.variant->run(feeds, match.symbols, context);
  profile.clear();
  for (const auto &[site, start, end, flops, bytes] : records)
    profile.push_back({site->kernelName, site->nodes, start - origin,
                       end - start, flops, bytes});
  return results;
}

} // namespace

Engine::Engine(const ModelOrigin &origin, const SessionOptions &options,
               std::shared_ptr<runtime::ResourceManager> manager,
               bool initializes, const std::stop_token &cancellation)
    : claim(options.device), source(origin, options.model),
      resources(std::move(manager)),
      threads(runtime::threadCount(options.threads)),
      compiler(
          {*resources, host::FileAccess(options.allowRead, options.allowWrite,
                                        source.current()->folder())},
          threads.size(),
          {.gpu = claim.gpu,
           .isSoft = options.allowSoftPlacement.value_or(
               std::holds_alternative<std::string>(origin)),
           .log = options.logPlacement}),
      plans(source, compiler, options.shapes, options.maxPrograms),
      timeout(options.timeout) {
  if (!initializes)
    return;
  model()->restore(*resources);
  if (!options.model.checkpoint.empty())
    restoreTables(*model(), resources);
  loadTime = Clock::now() - created;
  try {
    for (const model::Initializer &init : model()->initializers())
      run(init.feeds, {}, {.targets = {init.target}}, cancellation,
          init.feedsAreCallers);
  } catch (const Error &error) {
    throw formats::locate("cannot run the model's init op", error);
  }
}

std::vector<Tensor> Engine::run(const Feeds &feeds,
                                const std::vector<std::string> &fetches,
                                const RunOptions &options,
                                std::stop_token cancellation,
                                bool feedsAreCallers) {
  if (fetches.empty() && options.targets.empty())
    throw Error(Code::InvalidArgument, "a run needs a fetch or a target");
  llvm::SmallVector<const Tensor *, 16> values;
  for (const auto &[name, value] : feeds)
    values.push_back(&value);
  std::optional<Milliseconds> limit =
      options.timeout ? options.timeout : timeout;
  runtime::RunContext context{.threads = threads,
                              .deadline = runtime::deadlineAfter(limit),
                              .cancellation = std::move(cancellation)};
  Plan::Match match =
      plans.select(feeds, values, fetches, options.targets, context);
  // The compilation and the run are timed apart.
  context.deadline = runtime::deadlineAfter(limit);
  if (feedsAreCallers)
    context.feeds = feeds;
  if (context.cancellation.stop_requested())
    context.poll();
  if (options.profile)
    return runProfiled(match, values, context, *options.profile);
  return match.variant->run(values, match.symbols, context);
}

SessionStatistics Engine::statistics() const {
  SessionStatistics statistics = compiler.statistics();
  statistics.loadTime = loadTime;
  statistics.programs = plans.size();
  return statistics;
}

} // namespace kiln::session
