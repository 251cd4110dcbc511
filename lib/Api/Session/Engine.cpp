#include "lib/Api/Session/Engine.h"

#include "lib/Api/Session/Profile.h"
#include "lib/Api/Session/SavedTables.h"
#include "lib/Execution/Devices.h"
#include "lib/Model/Formats/FileError.h"

namespace kiln::session {
namespace {

using execution::Plan;
using runtime::Clock;

} // namespace

Engine::Engine(const ModelOrigin &origin, const SessionOptions &options,
               Shared shared, bool initializes,
               const std::stop_token &cancellation)
    : runner(shared.threads ? shared.threads
                            : runtime::Runner::startThreads(options.threads),
             execution::openGpu(options.device, options.logPlacement),
             std::move(shared.resources), options.timeout),
      source(origin, options.model),
      loader(
          runner,
          {options.allowRead, options.allowWrite, source.current()->folder()},
          {options.logPlacement, options.dumpFolder}),
      plans(loader, options.maxPrograms), policy(options.shapes),
      isSoft(options.allowSoftPlacement.value_or(
          std::holds_alternative<std::string>(origin))),
      isGpuOptional(options.device == DeviceChoice::Default),
      checksFeedShapes(options.checksFeedShapes), precision(options.precision) {
  if (options.maxPrograms < 1)
    throw Error(Code::InvalidArgument, "maxPrograms must be at least one");
  if (!initializes)
    return;
  model()->restore(*state());
  if (!options.model.checkpoint.empty())
    restoreTables(*model(), state());
  loadTime = Clock::now() - created;
  try {
    for (const model::Initializer &init : model()->initializers())
      run(init.feeds, {}, {.targets = {init.target}}, cancellation,
          init.feedsAreCallers);
  } catch (const Error &error) {
    throw formats::locate("cannot run the model's init op", error);
  }
}

std::shared_ptr<Plan> Engine::planFor(const Feeds &feeds,
                                      const std::vector<std::string> &fetches,
                                      const std::vector<std::string> &targets) {
  execution::Key key;
  key.add(feeds.size());
  key.add(fetches.size());
  for (const auto &[name, value] : feeds)
    key.addText(name);
  for (const std::string &name :
       llvm::concat<const std::string>(fetches, targets))
    key.addText(name);
  return plans.get(key, [&] {
    execution::Task task{.model = [this] { return model(); },
                         .request = {{}, fetches, targets},
                         .policy = policy,
                         .usesGpu = true,
                         .isSoft = isSoft,
                         .isGpuOptional = isGpuOptional,
                         .precision = precision};
    for (const auto &[name, value] : feeds) {
      TensorSpec &spec =
          task.request.feeds.emplace_back(model()->describeInput(name));
      if (!checksFeedShapes)
        spec.shape.reset();
    }
    return task;
  });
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
  runtime::RunContext context =
      runner.begin(std::move(cancellation), options.timeout);
  Plan::Match match =
      plans.select(*planFor(feeds, fetches, options.targets), values, context);
  context.unsharesResults = options.unsharesResults;
  if (feedsAreCallers)
    context.feeds = feeds;
  if (context.cancellation.stop_requested())
    context.poll();
  if (options.profile)
    return runProfiled(
        [&] { return match.variant->run(values, match.symbols, context); },
        context, runner.gpu.get(), *options.profile);
  return match.variant->run(values, match.symbols, context);
}

SessionStatistics Engine::statistics() const {
  SessionStatistics statistics = loader.statistics();
  statistics.loadTime = loadTime;
  statistics.programs = plans.size();
  return statistics;
}

} // namespace kiln::session
