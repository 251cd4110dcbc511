// The flags that several tools take.

#pragma once

#include "kiln/ModelOptions.h"
#include "kiln/Precision.h"
#include "tools/Running/Runs.h"

#include <CLI/CLI.hpp>

namespace kiln::tools {

/// A flag that may be repeated, and takes one word each time.
CLI::Option *addRepeatable(CLI::App &app, const std::string &name,
                           std::vector<std::string> &values,
                           const std::string &help);
/// The same, where each word is NAME=VALUE.
CLI::Option *addAssignments(CLI::App &app, const std::string &name,
                            std::vector<std::string> &values,
                            const std::string &help);

void addModelFlags(CLI::App &app, std::string &path, ModelOptions &options);
void addThreadsFlag(CLI::App &app, int &threads, const std::string &help);
void addPrecisionFlag(CLI::App &app, Precision &precision);
void addRunFlags(CLI::App &app, RunFlags &flags);

} // namespace kiln::tools
