// Running a model from the command line, for tf-run and tf-exec.

#pragma once

#include "kiln/Session.h"

namespace kiln::tools {

struct RunFlags {
  /// Each is "NAME=VALUE".
  std::vector<std::string> inputs;
  std::string inputsFile;
  bool randomInputs = false;
  /// Each is "NAME" or "NAME=@FILE".
  std::vector<std::string> outputs;
  std::string saveFile;

  int64_t steps = 1;
  std::optional<Milliseconds> timeout;
  int threads = 0;
  std::vector<std::string> allowRead, allowWrite;
  int64_t benchmarkRuns = 0;
  bool json = false;
};

/// The outputs that the flags name, each once, or else all.
std::vector<std::string> chooseFetches(const RunFlags &flags,
                                       const std::vector<TensorSpec> &outputs);

/// The steps and timed runs that the flags ask for, and the last one's results.
class Runs {
public:
  /// `runOnce` gives the fetches, in order.
  Runs(const RunFlags &flags, std::vector<std::string> fetches,
       const std::function<std::vector<Tensor>(bool isLast)> &runOnce);

  void printResults() const;
  /// Prints nothing unless runs were timed.
  void printTimes(const SessionStatistics &statistics) const;
  /// Writes the files that the flags name, or none if a result does not suit
  /// its file.
  void save() const;

private:
  const Tensor &resultOf(const std::string &name) const;

  const RunFlags &flags;
  std::vector<std::string> fetches;
  std::vector<Tensor> results;
  std::vector<Milliseconds> times;
};

/// Throws if standard output cannot be written.
void flushOutput();

} // namespace kiln::tools
