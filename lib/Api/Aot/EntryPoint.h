#pragma once

#include "lib/Compiler/Compile.h"
#include "lib/Execution/Compiled/Manifest.h"

namespace kiln::aot {

/// A request's code, which is right for every size that its feeds leave
/// unknown, except that it may need some of those to be equal.
struct EntryPoint {
  /// `constants` has a value for some of the feeds. Throws `Error`.
  EntryPoint(const model::Model &model, const model::Request &request,
             const std::map<std::string, Tensor> &constants,
             runtime::ResourceManager &resources,
             const compiler::Target &target);

  runtime::Artifact artifact;
  /// The feeds that it takes, and those that it does not need.
  std::vector<compiled::Manifest::Input> inputs;
  std::vector<std::string> unusedInputs;
  std::vector<TensorSpec> outputs;
};

} // namespace kiln::aot
