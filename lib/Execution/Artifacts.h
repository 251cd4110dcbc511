#pragma once

#include "lib/Compiler/Compile.h"

namespace kiln::execution {

struct CompileOptions {
  /// The most threads to compile on, counting the caller.
  int threads = 1;
  /// As in `compiler::Workspace`. If it is set, the cache gives no artifact.
  std::function<void(const std::string &phase, const std::string &ir)> dump;
};

/// An artifact that is right for the specialization's examples and state. It
/// comes from the cache on disk if it can, and is otherwise compiled and stored
/// there. Throws `Error`.
runtime::Artifact obtainArtifact(const model::Model &model,
                                 const model::Request &request,
                                 const compiler::Specialization &specialization,
                                 const compiler::Target &target,
                                 const CompileOptions &options);

} // namespace kiln::execution
