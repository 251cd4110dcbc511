#include "tools/Running/Runs.h"

#include "kiln/TensorFiles.h"
#include "lib/Formats/FileError.h"
#include "lib/Formats/Unicode.h"

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <unistd.h>

namespace kiln::tools {
namespace {

using Clock = std::chrono::steady_clock;

/// Counts steps on one line of a terminal, once they have taken a moment.
class Progress {
public:
  explicit Progress(int64_t steps) : steps(steps) {}
  ~Progress() {
    if (isShown)
      std::fputs("\r\033[K", stderr);
  }

  void reach(int64_t step) {
    if (!isTerminal || step == steps || Clock::now() < nextUpdate)
      return;
    std::fprintf(stderr, "\rstep %" PRId64 " of %" PRId64, step, steps);
    nextUpdate = Clock::now() + kInterval;
    isShown = true;
  }

private:
  static constexpr std::chrono::milliseconds kInterval{200};

  int64_t steps;
  bool isTerminal = isatty(STDERR_FILENO);
  bool isShown = false;
  Clock::time_point nextUpdate = Clock::now() + kInterval;
};

} // namespace

std::vector<std::string> chooseFetches(const RunFlags &flags,
                                       const std::vector<TensorSpec> &outputs) {
  std::vector<std::string> fetches;
  for (const std::string &name : flags.outputs)
    if (!std::ranges::count(fetches, name))
      fetches.push_back(name);
  if (fetches.empty())
    for (const TensorSpec &output : outputs)
      fetches.push_back(output.name);
  return fetches;
}

Runs::Runs(const RunFlags &flags, std::vector<std::string> names,
           const std::function<std::vector<Tensor>(bool isLast)> &runOnce)
    : flags(flags), fetches(std::move(names)) {
  auto run = [&](bool isLast) {
    // Letting go of the last results lets the run use their memory again.
    results.clear();
    results = runOnce(isLast);
  };
  // The steps are the benchmark's warm-up.
  Progress progress(flags.steps);
  for (int64_t step = 1; step <= flags.steps; ++step) {
    run(step == flags.steps && !flags.benchmarkRuns);
    progress.reach(step);
  }
  for (int64_t timed = 1; timed <= flags.benchmarkRuns; ++timed) {
    Clock::time_point start = Clock::now();
    run(timed == flags.benchmarkRuns);
    times.emplace_back(Clock::now() - start);
  }
  std::ranges::sort(times);
}

void Runs::printResults() const {
  for (size_t i = 0; i < results.size(); ++i)
    std::printf("%s: %s %s = %s\n", formats::printable(fetches[i]).c_str(),
                std::string(nameOf(results[i].dtype())).c_str(),
                toString(results[i].shape()).c_str(),
                abridge(results[i]).c_str());
}

void Runs::printTimes(const SessionStatistics &statistics) const {
  if (times.empty())
    return;
  Milliseconds median =
      (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  std::printf(
      flags.json ? "{\"median_ms\": %.6f, \"min_ms\": %.6f, \"load_ms\": "
                   "%.3f, \"compile_ms\": %.3f, \"kernels\": %" PRId64 "}\n"
                 : "median %.4f ms, min %.4f ms; load %.1f ms, compile %.1f "
                   "ms, %" PRId64 " kernels\n",
      median.count(), times.front().count(), statistics.loadTime.count(),
      statistics.compileTime.count(), statistics.kernels);
}

void Runs::save() const {
  flushOutput();
  if (flags.saveFile.empty())
    return;
  std::vector<std::pair<std::string, Tensor>> named;
  named.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i)
    named.emplace_back(fetches[i], results[i]);
  writeNpz(flags.saveFile, named);
}

void flushOutput() {
  // A reader that has seen enough, such as `head`, is no failure.
  if ((std::fflush(stdout) || std::ferror(stdout)) && errno != EPIPE)
    throw formats::systemError("standard output", "write", errno);
  std::clearerr(stdout);
}

} // namespace kiln::tools
