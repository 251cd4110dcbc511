// Runs a model that tf-compile has built.

#include "lib/Execution/Compiled/Model.h"
#include "lib/Model/Formats/InputNames.h"
#include "tools/Running/CommandLine.h"
#include "tools/Running/Inputs.h"
#include "tools/Running/Tool.h"

namespace kiln::tools {
namespace {

using formats::namesSameTensor;

/// The position of the tensor that `name` stands for.
size_t positionOf(const std::string &name, const std::vector<TensorSpec> &specs,
                  const std::string &role) {
  std::string known;
  for (const TensorSpec &spec : specs) {
    if (namesSameTensor(spec.name, name))
      return &spec - specs.data();
    known += (known.empty() ? "'" : ", '") + spec.name + "'";
  }
  throw Error(Code::NotFound, "the compiled model has no " + role + " '" +
                                  name + "'; it has " +
                                  (known.empty() ? "none" : known));
}

/// One feed for each of the model's inputs, in their order.
Feeds arrangeFeeds(const RunFlags &flags, const compiled::Manifest &manifest) {
  std::vector<TensorSpec> specs;
  specs.reserve(manifest.inputs.size());
  for (const compiled::Manifest::Input &input : manifest.inputs)
    specs.push_back(input.spec);
  auto describe = [&](const std::string &name) -> std::optional<TensorSpec> {
    for (const std::string &unused : manifest.unusedInputs)
      if (namesSameTensor(unused, name))
        return std::nullopt;
    return specs[positionOf(name, specs, "input")];
  };
  Feeds given = gatherFeeds(flags, specs, describe), feeds;
  for (const TensorSpec &spec : specs) {
    auto matches = [&](const auto &feed) {
      return namesSameTensor(feed.first, spec.name);
    };
    if (int64_t count = std::ranges::count_if(given, matches); count != 1)
      throw Error(
          Code::InvalidArgument,
          "input '" + spec.name + "' is " +
              (count ? "given twice"
                     : "missing; give --input, --inputs or --random-inputs"));
    feeds.push_back(*std::ranges::find_if(given, matches));
  }
  return feeds;
}

void execute(const std::string &folder, const RunFlags &flags) {
  runtime::Clock::time_point start = runtime::Clock::now();
  compiled::Model model(folder, {flags.threads, flags.timeout, flags.allowRead,
                                 flags.allowWrite});
  const compiled::Manifest &manifest = model.describe();
  SessionStatistics statistics{.loadTime = runtime::Clock::now() - start,
                               .kernels = std::ssize(manifest.main.launches)};
  Feeds feeds = arrangeFeeds(flags, manifest);
  std::vector<std::string> fetches = chooseFetches(flags, manifest.outputs);
  std::vector<size_t> positions;
  positions.reserve(fetches.size());
  for (const std::string &name : fetches)
    positions.push_back(positionOf(name, manifest.outputs, "output"));

  Runs runs(flags, fetches, [&](bool isLast) {
    std::vector<Tensor> all = model.run(feeds), chosen;
    for (size_t i = 0; isLast && i < positions.size(); ++i)
      chosen.push_back(all[positions[i]]);
    return chosen;
  });
  runs.printResults();
  runs.printTimes(statistics);
  runs.save();
}

} // namespace
} // namespace kiln::tools

int main(int argc, char **argv) {
  using namespace kiln::tools;
  std::string folder;
  RunFlags flags;
  auto declare = [&](CLI::App &app) {
    app.add_option("DIR", folder, "What tf-compile wrote")->required();
    addRunFlags(app, flags);
  };
  return runTool("tf-exec", "Runs a compiled model, and prints its outputs.",
                 argc, argv, declare, [&] { execute(folder, flags); });
}
