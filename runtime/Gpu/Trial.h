#pragma once

#include "runtime/Gpu/Gpu.h"
#include "runtime/Gpu/Kernel.h"

namespace kiln::runtime {

/// The ways to run a kernel. The numbers are stored.
enum class Contender : char {
  Plain,
  Tuned,
  Library,
  /// As `Plain`, because the tuned kernel was wrong or did not finish.
  Refuted
};

/// A tuned schedule and the simulator may share a misreading of NVIDIA's
/// manual, and a cost model may be wrong. So the first launch of a tuned kernel
/// runs the plain one too, and keeps the fastest way that agrees with that.
/// Each class of sizes has a verdict of its own. Thread-safe.
class Trial {
public:
  /// Keeps verdicts for other processes, by their classes. It may be empty.
  struct Records {
    std::function<std::optional<Contender>(const std::string &)> find;
    std::function<void(const std::string &, Contender)> insert;
  };
  struct Launch {
    std::span<const int64_t> dims;
    bool splitsSums;
    void *result;
    /// Launches the kernel in one way, or returns false if it cannot.
    std::function<bool(Contender)> start;
  };

  explicit Trial(Records records) : records(std::move(records)) {}

  /// How to make `launch`. If there is no verdict yet, this may try each way,
  /// which overwrites the result. Until there is one, the answer is `Library`.
  Contender choose(Gpu &gpu, const GpuKernel::Plain &plain,
                   const Launch &launch);

  /// The verdict for the latest launch.
  std::optional<Contender> verdict() const { return latest; }

private:
  struct Case {
    std::optional<Contender> verdict;
    uint64_t launches = 0;
  };

  std::optional<Contender> hold(Gpu &gpu, const GpuKernel::Plain &plain,
                                const Launch &launch, const std::string &sizes);

  Records records;
  std::mutex mutex;
  std::map<std::string, Case> cases;
  std::atomic<std::optional<Contender>> latest;
};

} // namespace kiln::runtime
