#include "tools/tf-run/Flags.h"

#include "lib/Model/Formats/Unicode.h"
#include "tools/Running/CommandLine.h"

namespace kiln::tools {
namespace {

void addCompilerFlags(CLI::App &app, Flags &flags) {
  static const std::map<std::string, ShapePolicy> kPolicies = {
      {"auto", ShapePolicy::Auto},
      {"static", ShapePolicy::Static},
      {"dynamic", ShapePolicy::Dynamic}};
  app.option_defaults()->group("Compiling");
  static const std::map<std::string, DeviceChoice> kDevices{
      {"cpu", DeviceChoice::Cpu},
      {"gpu", DeviceChoice::Gpu},
      {"gpu-sim", DeviceChoice::GpuSimulator}};
  app.add_option_function<std::string>(
         "--device",
         [&](const std::string &name) {
           flags.session.device = kDevices.at(name);
         },
         "Default: the GPU, if there is one")
      ->type_name("cpu|gpu|gpu-sim")
      ->check(CLI::IsMember(kDevices).description(""));
  app.add_flag_callback(
      "--log-placement",
      [&] {
        flags.session.logPlacement = [](const std::string &line) {
          std::cerr << formats::printable(line) << '\n';
        };
      },
      "Print each node's device, and each transfer, on standard error");
  app.add_option_function<std::string>(
         "--shapes",
         [&](const std::string &name) {
           flags.session.shapes = kPolicies.at(name);
         },
         "Which input sizes are compiled in. Default: auto")
      ->type_name("auto|static|dynamic")
      ->check(CLI::IsMember(kPolicies).description(""));
  addPrecisionFlag(app, flags.session.precision);
  app.add_option("--dump-ir", flags.session.dumpFolder,
                 "Write the IR after each phase of each compilation")
      ->type_name("DIR");
}

} // namespace

void declareFlags(CLI::App &app, Flags &flags) {
  addModelFlags(app, flags.model, flags.session.model);
  addRunFlags(app, flags);
  addRepeatable(app, "--load-op-library", flags.opLibraries,
                "Load a plug-in that registers ops")
      ->type_name("FILE");
  addRepeatable(app, "--init", flags.inits, "Run once, first")
      ->type_name("NODE");
  addRepeatable(app, "--target", flags.targets, "Run for its effect")
      ->type_name("NODE");
  app.add_option("--save-checkpoint", flags.checkpointPrefix,
                 "Save the variables at the end")
      ->type_name("PREFIX");
  app.add_option("--profile", flags.profileFile,
                 "Print the last run's time per kernel; write a Chrome trace")
      ->type_name("FILE.json");
  addCompilerFlags(app, flags);
}

} // namespace kiln::tools
