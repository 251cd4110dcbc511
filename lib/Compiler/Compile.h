#pragma once

#include "lib/Execution/HostCalls/HostCalls.h"
#include "lib/Model/Model.h"

#include "lib/Execution/Variant.h"

namespace kiln::session {

/// Whether a tensor is of the kind that folding reads.
bool isShapeLike(const Tensor &tensor);

/// Takes parts of models through the pipeline. Thread-safe.
class Compiler {
public:
  struct Placement {
    /// Null for the CPU alone.
    std::shared_ptr<runtime::Gpu> gpu;
    /// As in `PipelineOptions`.
    bool isSoft = true, isResident = false;
    std::function<void(const std::string &)> log;
  };

  Compiler(host::Environment environment, int threads, Placement placement)
      : environment(std::move(environment)), threads(threads),
        placement(std::move(placement)) {}

  /// Compiles code that is right for `feeds`. Each has a shape in `shapes`,
  /// where -1 is a size that the code should not depend on. If `begin` is not
  /// zero, the code starts at that cut, and the feeds are what crosses it.
  std::unique_ptr<Variant> compile(const model::Model &model,
                                   const model::Request &request, size_t begin,
                                   Arguments feeds,
                                   llvm::ArrayRef<Shape> shapes);

  /// The figures that concern compilation.
  SessionStatistics statistics() const;

private:
  void count(runtime::Clock::time_point start, const runtime::Program &program);

  host::Environment environment;
  int threads;
  Placement placement;
  mutable std::mutex mutex;
  SessionStatistics totals;
};

} // namespace kiln::session
