#pragma once

#include "runtime/Gpu/Gpu.h"
#include "runtime/Gpu/Kernel.h"

namespace kiln::runtime {

/// The ways to run a kernel. The numbers are stored.
enum class Contender : char { Plain, Tuned, Library };

/// A tuned schedule and the simulator may share a misreading of NVIDIA's
/// manual, and a cost model may be wrong. So the first launch of a tuned kernel
/// runs the plain one too, and keeps the fastest way that agrees with that.
/// Thread-safe.
class Trial {
public:
  /// Launches the kernel in one way, or returns false if it cannot.
  using Launch = std::function<bool(Contender)>;

  /// `verdict` is that of an earlier trial, and `announce` takes a new one.
  Trial(std::optional<Contender> verdict,
        std::function<void(Contender)> announce)
      : decided(verdict), announce(std::move(announce)) {}

  std::optional<Contender> verdict() const { return decided; }

  /// How to make a launch, whose `result` has so many `elements`. If there is
  /// no verdict yet, this tries each way, which overwrites `result`.
  Contender choose(Gpu &gpu, const GpuKernel::Plain &plain, void *result,
                   int64_t elements, const Launch &launch);

private:
  std::atomic<std::optional<Contender>> decided;
  std::function<void(Contender)> announce;
  std::mutex mutex;
  int postponements = 0;
};

} // namespace kiln::runtime
