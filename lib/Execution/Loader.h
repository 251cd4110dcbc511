#pragma once

#include "kiln/Session.h"
#include "lib/Compiler/Compile.h"
#include "lib/Execution/HostCalls/HostCalls.h"
#include "lib/Execution/Variant.h"
#include "runtime/Runner.h"

namespace kiln::execution {

/// What a plan runs.
struct Task {
  /// The model may grow, but a name must keep its meaning.
  std::function<std::shared_ptr<const model::Model>()> model;
  model::Request request;
  ShapePolicy policy = ShapePolicy::Auto;
  /// Whether tensor maths goes to the runner's GPU, if there is one.
  bool usesGpu = false;
  /// As in `compiler::Target`.
  bool isSoft = true, isResident = false, makesDrafts = false,
       isGpuOptional = false;
  Precision precision = Precision::Float32;
};

/// Gets artifacts, and loads them for one runner. Thread-safe.
class Loader {
public:
  /// As in `SessionOptions`.
  struct Reports {
    std::function<void(const std::string &)> logPlacement;
    std::string dumpFolder;
  };

  Loader(runtime::Runner &runner, host::FileAccess files, Reports reports = {})
      : runner(runner), environment{*runner.resources(), std::move(files)},
        reports(std::move(reports)) {}

  /// Code that is right for `feeds`. Each has a shape in `shapes`, where -1 is
  /// a size that the code should not depend on. If `begin` is not zero, the
  /// code starts at that cut, and the feeds are what crosses it.
  std::shared_ptr<Variant> load(const Task &task, size_t begin, Arguments feeds,
                                std::span<const Shape> shapes);

  /// The figures that concern compilation.
  SessionStatistics statistics() const;

private:
  runtime::Program instantiate(const runtime::Artifact &artifact,
                               const std::shared_ptr<runtime::Gpu> &gpu);

  runtime::Runner &runner;
  const host::Environment environment;
  const Reports reports;
  std::atomic<int> numDumps = 0;
  mutable std::mutex mutex;
  SessionStatistics totals;
};

} // namespace kiln::execution
