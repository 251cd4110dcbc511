#include "tools/Running/CommandLine.h"

#include "lib/Model/Formats/Unicode.h"
#include "tools/Running/Tool.h"

#include <csignal>

namespace kiln::tools {
namespace {

CLI::Validator positive() {
  return {[](const std::string &text) {
            return std::strtod(text.c_str(), nullptr) > 0
                       ? ""
                       : "'" + text + "' is not a number above zero";
          },
          ""};
}

void addTensorFlags(CLI::App &app, RunFlags &flags) {
  app.option_defaults()->group("Inputs and outputs");
  addAssignments(app, "--input", flags.inputs,
                 "Feed a tensor, as x=FILE.npy or 'x=[[1,2]]'. x=@FILE is the "
                 "file's bytes as a string; repeat it for a batch");
  app.add_option("--inputs", flags.inputsFile, "Feed each key's array")
      ->type_name("FILE.npz");
  app.add_flag("--random-inputs", flags.randomInputs,
               "Seeded values for the inputs not given");
  addRepeatable(app, "--output", flags.outputs,
                "A signature key, node or node:1. Default: the model's "
                "outputs. NAME=@FILE writes one string's bytes")
      ->type_name("NAME");
  app.add_option("--save", flags.saveFile, "Write the outputs, on success")
      ->type_name("FILE.npz");
}

} // namespace

CLI::Option *addRepeatable(CLI::App &app, const std::string &name,
                           std::vector<std::string> &values,
                           const std::string &help) {
  return app.add_option(name, values, help)->allow_extra_args(false);
}

CLI::Option *addAssignments(CLI::App &app, const std::string &name,
                            std::vector<std::string> &values,
                            const std::string &help) {
  auto problemWith = [](const std::string &text) {
    size_t equals = text.find('=');
    return equals != 0 && equals != text.npos
               ? ""
               : "'" + text + "' is not NAME=FILE.npy or NAME=VALUES";
  };
  return addRepeatable(app, name, values, help)
      ->type_name("NAME=VALUE")
      ->check(CLI::Validator(problemWith, ""));
}

void addModelFlags(CLI::App &app, std::string &path, ModelOptions &options) {
  app.add_option(
         "MODEL", path,
         "A GraphDef, MetaGraph, checkpoint, SavedModel, Keras or .mlir file")
      ->type_name("PATH")
      ->required();
  app.option_defaults()->group("Model");
  app.add_option("--signature", options.signature,
                 "Default: serving_default, or the only one")
      ->type_name("KEY");
  addRepeatable(app, "--tags", options.tags,
                "Default: serve, or the only graph")
      ->type_name("A,B")
      ->delimiter(',');
  app.add_option("--checkpoint", options.checkpoint,
                 "A prefix, a folder, or one of the checkpoint's files")
      ->type_name("PATH");
}

void addThreadsFlag(CLI::App &app, int &threads, const std::string &help) {
  constexpr int kMaxThreads = 1024;
  app.add_option("--threads", threads, help)
      ->type_name("N")
      ->check(CLI::Range(1, kMaxThreads).description(""));
}

void addPrecisionFlag(CLI::App &app, Precision &precision) {
  app.add_option_function<std::string>(
         "--precision",
         [&](const std::string &name) { precision = precisionNamed(name); },
         "The least that products with weights may use. Default: f32")
      ->type_name("f32|tf32|bf16|int8")
      ->check(CLI::IsMember({"f32", "tf32", "bf16", "int8"}).description(""));
}

void addRunFlags(CLI::App &app, RunFlags &flags) {
  addTensorFlags(app, flags);
  app.option_defaults()->group("Running");
  app.add_option("--steps", flags.steps, "Run N times, keeping the state")
      ->type_name("N")
      ->check(positive());
  app.add_option_function<double>(
         "--timeout",
         [&](double seconds) {
           flags.timeout = std::chrono::duration<double>(seconds);
         },
         "Fail a run that takes longer")
      ->type_name("SECONDS")
      ->check(positive());
  addThreadsFlag(app, flags.threads, "Default: one for each CPU");
  addRepeatable(app, "--allow-read", flags.allowRead,
                "Let the model's ops read there")
      ->type_name("DIR");
  addRepeatable(app, "--allow-write", flags.allowWrite,
                "Let the model's ops read and write there")
      ->type_name("DIR");
  CLI::Option *benchmark = app.add_option("--benchmark", flags.benchmarkRuns,
                                          "Warm up, then time N runs")
                               ->type_name("N")
                               ->check(positive());
  app.add_flag("--json", flags.json, "End with the timings as a JSON object")
      ->needs(benchmark);
}

int runTool(const char *name, const char *summary, int argc, char **argv,
            const std::function<void(CLI::App &)> &declare,
            const std::function<void()> &execute) {
  constexpr int kUsageStatus = 2;
  // A write that fails should return an error, and not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    CLI::App app(summary, name);
    app.set_version_flag("--version", "tfkiln " KILN_VERSION);
    app.failure_message([&](const CLI::App *, const CLI::Error &error) {
      return "error: " + std::string(error.what()) + "; see '" + name +
             " --help'\n";
    });
    declare(app);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError &error) {
      return app.exit(error) ? kUsageStatus : 0;
    }
    execute();
    flushOutput();
    return 0;
  } catch (const std::bad_alloc &) {
    std::fputs("error: out of memory\n", stderr);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n",
                 formats::printable(error.what(), "\n").c_str());
  }
  return 1;
}

} // namespace kiln::tools
