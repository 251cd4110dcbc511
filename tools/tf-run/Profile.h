#pragma once

#include "kiln/Session.h"

namespace kiln::tools {

/// Prints a table of the time in each kernel for each set of nodes, most first.
void printProfile(std::span<const KernelLaunch> launches);

/// Writes a trace that chrome://tracing and Perfetto can show.
void writeChromeTrace(const std::string &path,
                      std::span<const KernelLaunch> launches);

} // namespace kiln::tools
