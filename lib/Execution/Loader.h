#pragma once

#include "lib/Execution/HostCalls/HostCalls.h"
#include "runtime/Program.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::jit {

struct Environment {
  /// Holds the variables that the program names, and serves its host calls.
  host::Environment session;
  /// Keeps the module's context alive, for constants stay where they are.
  std::shared_ptr<const void> contextOwner;
  /// The most threads to compile on, counting the caller.
  int threads = 1;
  /// Null if the module was placed on the CPU alone.
  std::shared_ptr<runtime::Gpu> gpu;
};

/// Compiles and loads a module in the phase `Phase::Planned`. Object code comes
/// from the disk cache where it can. Throws `Error`.
runtime::Program load(mlir::ModuleOp module, const Environment &environment);

} // namespace kiln::jit
