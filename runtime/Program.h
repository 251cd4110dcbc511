#pragma once

#include "kiln/Tensor.h"
#include "runtime/Abi.h"
#include "runtime/Gpu/Kernel.h"
#include "runtime/ResourceManager.h"

#include <functional>

namespace kiln::runtime {

/// What one launch does, for profiles.
struct Work {
  int64_t flops = 0, bytes = 0;
};

class Draft;

/// One place where the host program launches a kernel.
struct LaunchSite {
  KilnKernel kernel = nullptr;
  std::string kernelName;
  /// The graph nodes that the launch computes.
  std::vector<std::string> nodes;
  /// Whether its workers never wait for each other, and so may take turns.
  bool isDivisible = false;
  /// In place of `kernel`.
  std::shared_ptr<const GpuKernel> gpuKernel;
  /// If set, it has the kernel.
  std::shared_ptr<Draft> draft;
  /// Takes the dimensions of a launch. May be null.
  std::function<Work(const int64_t *)> work;
};

class Gpu;
struct RunContext;

/// One place where the host program calls ordinary C++.
struct HostCallSite {
  std::function<std::vector<Tensor>(std::span<const Tensor>,
                                    const RunContext &)>
      function;
  /// How errors name the place. Empty if the caller names it.
  std::string node;
};

/// Loaded code, and the tables that it indexes.
struct Program {
  /// Computes what depends only on constants and on variables that `main`
  /// never writes. Its results follow the feeds among the arguments of `main`.
  /// May be null.
  KilnFunction prepare = nullptr;
  KilnFunction main = nullptr;
  std::vector<LaunchSite> sites;
  std::vector<HostCallSite> hostCalls;
  std::vector<Tensor> constants;
  std::vector<std::shared_ptr<Variable>> variables;
  /// `prepare` reads this many variables, which come first.
  size_t preparedVariables = 0;
  /// Keeps the code mapped.
  std::shared_ptr<void> code;
  /// Null if it was compiled for the CPU alone.
  std::shared_ptr<Gpu> gpu;
};

} // namespace kiln::runtime
