// Shows what a model's files hold, freezes it, or converts it.

#include "tools/Main.h"
#include "tools/Running/CommandLine.h"
#include "tools/Running/Tool.h"
#include "tools/tf-model/Commands.h"

namespace kiln::tfmodel {
namespace {

CLI::App &addCommand(CLI::App &app, const char *name, const char *help,
                     Flags &flags) {
  CLI::App &command = *app.add_subcommand(name, help);
  tools::addModelFlags(command, flags.model, flags.options);
  tools::addRepeatable(
      command, "--output", flags.outputs,
      "A signature key, node or node:1. Default: the model's outputs")
      ->type_name("NAME");
  return command;
}

void addWritingFlags(CLI::App &command, Flags &flags) {
  command.add_option("-o", flags.destination, "What to write")
      ->type_name("PATH")
      ->required();
  CLI::Option *text = command.add_flag(
      "--text", flags.text, "Write text. Default for .pbtxt and .txt");
  command
      .add_flag("--binary", flags.binary,
                "Write binary. Default for .pb and .meta")
      ->excludes(text);
  command.add_flag("--drop-unknown", flags.dropUnknown,
                   "Leave out fields that cannot be carried over");
}

/// Each command runs when its flags have been parsed.
void declare(CLI::App &app, Flags &flags) {
  app.require_subcommand(1);

  CLI::App &showing =
      addCommand(app, "show",
                 "List signatures, inputs, outputs, variables and ops", flags);
  showing.add_flag("--dot", flags.dot, "Draw the graph, for Graphviz");
  showing.callback([&] { flags.dot ? drawGraph(flags) : show(flags); });

  CLI::App &freezing = addCommand(
      app, "freeze", "Write one graph that holds its weights", flags);
  addWritingFlags(freezing, flags);
  freezing.add_flag("--drop-updates", flags.dropUpdates,
                    "Leave out updates that only a later run would see");
  freezing.callback([&] { writeFrozen(flags); });

  CLI::App &converting =
      addCommand(app, "convert",
                 "Change between binary and text, or kinds of file", flags);
  addWritingFlags(converting, flags);
  converting.add_option("--to", flags.kind, "Default: the kind that MODEL is")
      ->type_name("graph|meta-graph|saved-model")
      ->check(CLI::IsMember({"graph", "meta-graph", "saved-model"})
                  .description(""));
  converting.callback([&] { convert(flags); });
}

} // namespace
} // namespace kiln::tfmodel

int kiln::tools::modelMain(int argc, char **argv) {
  kiln::tfmodel::Flags flags;
  return runTool(
      "tf-model",
      "Shows what a model's files hold, freezes it, or converts it.", argc,
      argv, [&](CLI::App &app) { kiln::tfmodel::declare(app, flags); }, [] {});
}
