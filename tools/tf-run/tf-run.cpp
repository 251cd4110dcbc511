// Compiles a TensorFlow model, runs it, and prints its outputs.

#include "kiln/UserOps.h"
#include "tools/Main.h"
#include "tools/Running/Inputs.h"
#include "tools/Running/Tool.h"
#include "tools/tf-run/Flags.h"
#include "tools/tf-run/Profile.h"

#include <filesystem>

namespace kiln::tools {
namespace {

void execute(const Flags &flags) {
  for (const std::string &library : flags.opLibraries)
    loadOpLibrary(std::filesystem::absolute(library));
  SessionOptions settings = flags.session;
  settings.threads = flags.threads;
  settings.allowRead = flags.allowRead;
  settings.allowWrite = flags.allowWrite;
  settings.timeout = flags.timeout;
  Session session(flags.model, settings);
  Feeds feeds =
      gatherFeeds(flags, session.inputs(), [&](const std::string &name) {
        return session.describeInput(name);
      });
  std::vector<std::string> fetches = chooseFetches(flags, session.outputs());
  bool hasWork = !fetches.empty() || !flags.targets.empty();
  if (!hasWork && flags.inits.empty() && flags.checkpointPrefix.empty())
    throw Error(Code::InvalidArgument,
                flags.model + ": the model has no evident outputs; give "
                              "--output NAME or --target NODE");

  for (const std::string &init : flags.inits)
    session.run(feeds, {}, {{init}});
  RunOptions options{flags.targets};
  std::vector<KernelLaunch> profile;
  Runs runs(flags, fetches, [&](bool isLast) {
    if (isLast && !flags.profileFile.empty())
      options.profile = &profile;
    return hasWork ? session.run(feeds, fetches, options)
                   : std::vector<Tensor>();
  });

  runs.printResults();
  if (options.profile)
    printProfile(profile);
  runs.printTimes(session.statistics());
  flushOutput();
  if (!flags.checkpointPrefix.empty())
    session.saveCheckpoint(flags.checkpointPrefix);
  if (options.profile)
    writeChromeTrace(flags.profileFile, profile);
  runs.save();
}

} // namespace
} // namespace kiln::tools

int kiln::tools::runMain(int argc, char **argv) {
  Flags flags;
  return runTool(
      "tf-run", "Compiles a TensorFlow model, runs it, and prints its outputs.",
      argc, argv, [&](CLI::App &app) { declareFlags(app, flags); },
      [&] { execute(flags); });
}
