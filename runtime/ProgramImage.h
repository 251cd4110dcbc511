// A compiled program as plain data, which names its code by symbols. Sessions
// and compiled models both load one.

#pragma once

#include "runtime/HostSite.h"
#include "runtime/Program.h"

namespace kiln::runtime {

struct ProgramImage {
  struct Kernel {
    std::string name;
    /// Of its function or, on a GPU, of its module.
    std::string symbol;
    /// All but the function.
    std::optional<GpuKernel> gpu;
    bool isDivisible = false;
  };

  /// Symbols. There may be no `prepare`.
  std::string main, prepare;
  std::vector<Kernel> kernels;
  /// The kernel of each launch site.
  std::vector<size_t> launches;
  /// The rest is as in `Program`.
  std::vector<HostSite> hostCalls;
  std::vector<Tensor> constants;
  std::vector<std::string> variables;
  size_t preparedVariables = 0;
};

/// What every kernel is called in its module for a GPU.
constexpr const char *kGpuKernelName = "kernel";

/// What the names of an image refer to.
struct Surroundings {
  /// Keeps the addresses valid.
  std::shared_ptr<void> code;
  std::function<void *(const std::string &symbol)> addressOf;
  std::function<HostCallSite(const HostSite &)> bind;
  ResourceManager &resources;
  std::shared_ptr<Gpu> gpu;
  /// The trial of the tuned kernel that has a symbol. If this is not set, each
  /// starts afresh.
  std::function<std::shared_ptr<Trial>(const std::string &symbol)> trialOf = {};
};

Program instantiate(const ProgramImage &image,
                    const Surroundings &surroundings);

} // namespace kiln::runtime
