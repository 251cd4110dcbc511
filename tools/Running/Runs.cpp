#include "tools/Running/Runs.h"

#include "kiln/TensorFiles.h"
#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/RawTensor.h"
#include "lib/Model/Formats/Unicode.h"

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <list>
#include <map>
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

/// An `--output`.
struct Destination {
  std::string name;
  /// For the bytes of its one string.
  std::optional<std::string> file;
};

Destination parseOutput(const std::string &flag) {
  size_t mark = flag.find("=@");
  if (mark == flag.npos)
    return {flag};
  return {flag.substr(0, mark), flag.substr(mark + 2)};
}

/// Throws if a file has no name, or if one result would replace another.
void checkOutputFiles(const RunFlags &flags) {
  std::map<std::filesystem::path, std::string> claims;
  auto claim = [&](const std::string &file, const std::string &flag) {
    if (file.empty())
      throw Error(Code::InvalidArgument, flag + " names no file");
    std::error_code ignored;
    auto [first, isNew] =
        claims.emplace(std::filesystem::weakly_canonical(
                           std::filesystem::absolute(file), ignored),
                       flag);
    if (!isNew && first->second != flag)
      throw Error(Code::InvalidArgument, first->second + " and " + flag +
                                             " name one file; give each its "
                                             "own");
  };
  if (!flags.saveFile.empty())
    claim(flags.saveFile, "--save");
  for (const std::string &flag : flags.outputs)
    if (std::optional<std::string> file = parseOutput(flag).file)
      claim(*file, "--output " + flag);
}

} // namespace

std::vector<std::string> chooseFetches(const RunFlags &flags,
                                       const std::vector<TensorSpec> &outputs) {
  checkOutputFiles(flags);
  std::vector<std::string> fetches;
  for (const std::string &flag : flags.outputs)
    if (std::string name = parseOutput(flag).name;
        !std::ranges::count(fetches, name))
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

const Tensor &Runs::resultOf(const std::string &name) const {
  return results[std::ranges::find(fetches, name) - fetches.begin()];
}

void Runs::save() const {
  flushOutput();
  std::list<formats::AtomicFile> files;
  for (const std::string &flag : flags.outputs) {
    auto [name, file] = parseOutput(flag);
    if (!file)
      continue;
    const Tensor &result = resultOf(name);
    if (result.dtype() != DType::String || result.size() != 1)
      throw Error(Code::InvalidArgument,
                  "output '" + name + "' is " +
                      formats::describe(result.dtype(), result.shape()) +
                      ", but =@FILE writes one string; use --save");
    files.emplace_back(*file).write(result.values<std::string>().front());
  }
  if (!flags.saveFile.empty()) {
    std::vector<std::pair<std::string, Tensor>> named;
    for (size_t i = 0; i < results.size(); ++i)
      if (flags.outputs.empty() ||
          std::ranges::count(flags.outputs, fetches[i]))
        named.emplace_back(fetches[i], results[i]);
    writeNpz(flags.saveFile, named);
  }
  for (formats::AtomicFile &file : files)
    file.commit();
}

void flushOutput() {
  // A reader that has seen enough, such as `head`, is no failure.
  if ((std::fflush(stdout) || std::ferror(stdout)) && errno != EPIPE)
    throw formats::systemError("standard output", "write", errno);
  std::clearerr(stdout);
}

} // namespace kiln::tools
