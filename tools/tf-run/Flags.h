#pragma once

#include "tools/Running/Runs.h"
#include "tools/Running/Tool.h"

namespace kiln::tools {

struct Flags : RunFlags {
  std::string model;
  /// All but what `RunFlags` has.
  SessionOptions session;
  std::vector<std::string> opLibraries, inits, targets;
  std::string checkpointPrefix, profileFile;
};

void declareFlags(CLI::App &app, Flags &flags);

} // namespace kiln::tools
