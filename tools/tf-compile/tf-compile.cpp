// Compiles a TensorFlow model ahead of time.

#include "kiln/Error.h"
#include "lib/Api/Aot/Build.h"
#include "lib/Compiler/Compile.h"
#include "lib/Execution/Compiled/PrivateLibrary.h"
#include "lib/Model/Formats/Unicode.h"
#include "tools/Main.h"
#include "tools/Running/CommandLine.h"
#include "tools/Running/Inputs.h"
#include "tools/Running/Tool.h"

namespace kiln::tools {
namespace {

struct Flags {
  aot::Options options;
  std::vector<std::string> shapes, constants;
  std::string device = "cpu";
  int capability = 80;
};

/// Parses "[?,224,3]". The brackets may be left out.
Shape parseShape(std::string text) {
  std::erase_if(text, [](char c) { return c == '[' || c == ']' || c == ' '; });
  Shape shape;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, ',');) {
    int64_t &size = shape.emplace_back(-1);
    if (word != "?" && word != "None" &&
        (!CLI::detail::lexical_cast(word, size) || word.empty() || size < -1))
      throw CLI::ValidationError("--shape",
                                 "'" + word + "' is neither a size nor ?");
  }
  return shape;
}

void declare(CLI::App &app, Flags &flags) {
  aot::Options &options = flags.options;
  app.add_option("-o", options.folder, "The folder to write")
      ->type_name("DIR")
      ->required();
  addModelFlags(app, options.modelPath, options.model);
  addRepeatable(app, "--allow-read", options.allowRead,
                "Let the model's assets come from there")
      ->type_name("DIR");

  app.option_defaults()->group("Inputs and outputs");
  addAssignments(app, "--shape", flags.shapes,
                 "The sizes of a tensor to feed, as 'x=[?,224,224,3]'")
      ->each([&](const std::string &text) {
        size_t equals = text.find('=');
        options.shapes[text.substr(0, equals)] =
            parseShape(text.substr(equals + 1));
      });
  addAssignments(app, "--constant", flags.constants,
                 "Compile a value in, as x=FILE.npy or 'x=[[1,2]]'");
  addRepeatable(app, "--output", options.outputs,
                "A signature key, node or node:1. Default: the model's outputs")
      ->type_name("NAME");
  addRepeatable(app, "--target", options.targets,
                "Run for its effect, each time")
      ->type_name("NODE");
  addRepeatable(app, "--init", options.inits, "Run when the model is opened")
      ->type_name("NODE");
  app.add_option("--name", options.name,
                 "The prefix of the header's identifiers. Default: model")
      ->type_name("WORD");

  app.option_defaults()->group("The machine");
  app.add_option("--cpu", options.cpu,
                 "Default: host, the best that this CPU has")
      ->type_name("NAME")
      ->check(CLI::IsMember(compiler::cpuNames()));
  addPrecisionFlag(app, options.precision);
  app.add_option("--device", flags.device, "Default: cpu")
      ->type_name("cpu|gpu")
      ->check(CLI::IsMember({"cpu", "gpu"}).description(""));
  app.add_option(
         "--sm", flags.capability,
         "The oldest GPU to run on. Default: 80, for compute capability 8.0")
      ->type_name("N")
      ->check(CLI::Range(70, 999).description(""));
  addThreadsFlag(app, options.threads,
                 "How many to balance the work for. Default: one for each CPU");
}

void execute(Flags &flags) {
  aot::Options &options = flags.options;
  options.gpu = flags.device == "gpu" ? flags.capability : 0;
  for (auto &[name, value] : readAssignments(flags.constants))
    options.constants[name] = std::move(value);
  options.installation = compiled::kOwnFolder.parent_path();
  for (const std::string &note : aot::build(options))
    std::cerr << "note: " << formats::printable(note) << '\n';
}

} // namespace
} // namespace kiln::tools

int kiln::tools::compileMain(int argc, char **argv) {
  Flags flags;
  return runTool(
      "tf-compile",
      "Compiles a TensorFlow model to a library, a C header and a weights "
      "file.",
      argc, argv, [&](CLI::App &app) { declare(app, flags); },
      [&] { execute(flags); });
}
