// A compiled program as plain data, which names its code by symbols. The JIT
// and the loader of ahead-of-time builds both start from one.

#pragma once

#include "lib/Execution/HostCalls/HostCalls.h"
#include "runtime/Program.h"

namespace kiln::compiled {

struct ProgramImage {
  struct Kernel {
    std::string name;
    /// Of its function or, on a GPU, of its module.
    std::string symbol;
    /// All but the function.
    std::optional<runtime::GpuKernel> gpu;
    bool isDivisible = false;
  };
  struct Launch {
    size_t kernel = 0;
    std::vector<std::string> nodes;
  };

  /// Symbols. There may be no `prepare`.
  std::string main, prepare;
  std::vector<Kernel> kernels;
  /// The rest is as in `runtime::Program`.
  std::vector<Launch> launches;
  std::vector<host::Site> hostCalls;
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
  std::function<runtime::HostCallSite(const host::Site &)> bind;
  runtime::ResourceManager &resources;
  std::shared_ptr<runtime::Gpu> gpu;
};

runtime::Program instantiate(const ProgramImage &image,
                             const Surroundings &surroundings);

} // namespace kiln::compiled
