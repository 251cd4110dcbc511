// What every tool's `main` does.

#pragma once

#include <functional>

namespace CLI {
class App;
} // namespace CLI

namespace kiln::tools {

/// Parses the flags that `declare` adds, and then calls `execute`. Returns the
/// exit status, having printed any error.
int runTool(const char *name, const char *summary, int argc, char **argv,
            const std::function<void(CLI::App &)> &declare,
            const std::function<void()> &execute);

} // namespace kiln::tools
