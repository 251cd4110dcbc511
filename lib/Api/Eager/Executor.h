#pragma once

#include "lib/Api/Eager/Heap.h"
#include "lib/Api/Eager/Node.h"
#include "lib/Execution/PlanCache.h"

namespace kiln::eager {

/// Runs ops and programs on the caller's thread. Thread-safe.
class Executor {
public:
  Executor(const EagerConfig &config,
           std::shared_ptr<runtime::ResourceManager> resources, Heap &heap,
           std::stop_token closing);

  /// Gives `node` its results. No input may be pending.
  void execute(Node &node, llvm::ArrayRef<Input> inputs);

  /// What a plan needs in order to run `request` of `graph` on `device`. Errors
  /// start with `name`, unless it is empty.
  static execution::Task taskFor(proto::GraphDef graph, std::string name,
                                 model::Request request, ShapePolicy policy,
                                 runtime::Device device);
  /// `tensor`, in the memory that ops on `device` want it in.
  Tensor moveTo(runtime::Device device, const Tensor &tensor) const;
  /// `variables` are those that the program takes as arguments.
  std::vector<Tensor> run(execution::Plan &plan, runtime::Arguments feeds,
                          std::span<runtime::Variable *const> variables = {});

  /// Calls `action` with what a run that starts now needs. It is cancelled if
  /// the session is closed, or by this thread's `CancellationScope`.
  void withRunContext(llvm::function_ref<void(runtime::RunContext &)> action);

  SessionStatistics statistics() const { return loader.statistics(); }

  runtime::Runner runner;
  execution::Loader loader;
  execution::PlanCache plans;

private:
  void executeDirectly(Node &node, llvm::ArrayRef<Input> inputs);

  Heap &heap;
  const std::stop_token closing;
};

} // namespace kiln::eager
