#pragma once

#include "runtime/RunContext.h"
#include "runtime/StopScope.h"

#include <cstdio>
#include <unistd.h>

namespace kiln::execution {

/// While it lasts, a terminal shows how long this thread has been compiling,
/// once that is over a second. The line is erased afterwards.
class Progress final : runtime::StopScope {
public:
  Progress() = default;
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() {
    if (shown)
      std::fputs("\r\033[K", stderr);
  }

private:
  void check() override {
    if (!isTerminal)
      return;
    using namespace std::chrono;
    if (int64_t passed = floor<seconds>(runtime::Clock::now() - start).count();
        passed > shown) {
      shown = passed;
      std::fprintf(stderr, "\rtfkiln: compiling, %ld s\033[K", shown);
    }
  }

  const bool isTerminal = isatty(STDERR_FILENO);
  const runtime::Clock::time_point start = runtime::Clock::now();
  int64_t shown = 0;
};

} // namespace kiln::execution
