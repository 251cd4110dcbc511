#pragma once

#include "lib/Execution/Compiled/Manifest.h"
#include "lib/Execution/Compiled/PrivateLibrary.h"
#include "runtime/Executable.h"
#include "runtime/Runner.h"

namespace kiln::compiled {

/// A folder that tf-compile wrote, loaded. Thread-safe. Methods throw `Error`.
class Model {
public:
  /// As in `SessionOptions`.
  struct Options {
    int threads = 0;
    runtime::Timeout timeout;
    std::vector<std::string> allowRead, allowWrite;
    /// In place of NVIDIA's.
    const runtime::cuda::Driver *driver = nullptr;
  };

  Model(const std::string &folder, Options options);

  const Manifest &describe() const { return manifest; }

  /// Takes the manifest's inputs, by their names and in their order.
  std::vector<Tensor>
  run(std::span<const std::pair<std::string, Tensor>> feeds);

private:
  runtime::Program instantiate(const runtime::ProgramImage &image,
                               const std::string &folder);
  std::vector<int64_t> bindSymbols(std::span<const Tensor *const> inputs) const;

  Options options;
  Manifest manifest;
  std::shared_ptr<PrivateLibrary> library;
  runtime::Runner runner;
  std::optional<runtime::Executable> main;
};

} // namespace kiln::compiled
