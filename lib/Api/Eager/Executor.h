#pragma once

#include "lib/Api/Eager/Heap.h"
#include "lib/Api/Eager/Node.h"
#include "lib/Execution/Plan.h"

namespace kiln::eager {

/// A graph, and the code compiled for it so far.
struct Program {
  Program(std::shared_ptr<const model::Model> model, model::Request request,
          ShapePolicy policy, session::Compiler &compiler);

  session::ModelSource source;
  session::Plan plan;
};

/// Runs ops and programs on the caller's thread. Thread-safe.
class Executor {
public:
  Executor(const EagerConfig &config,
           std::shared_ptr<runtime::ResourceManager> resources,
           std::shared_ptr<runtime::Gpu> gpu, Heap &heap,
           std::stop_token closing);

  /// Gives `node` its results. No input may be pending.
  void execute(Node &node, llvm::ArrayRef<Input> inputs);

  /// The result must not outlive this object.
  std::shared_ptr<Program> load(proto::GraphDef graph, model::Request request,
                                ShapePolicy policy, runtime::Device device);
  /// `tensor`, in the memory that ops on `device` want it in.
  Tensor moveTo(runtime::Device device, const Tensor &tensor) const;
  /// `variables` are those that the program takes as arguments.
  std::vector<Tensor> run(Program &program, session::Arguments feeds,
                          std::span<runtime::Variable *const> variables = {});

  /// Calls `action` with what a run that starts now needs. It is cancelled if
  /// the session is closed, or by this thread's `CancellationScope`.
  void withRunContext(llvm::function_ref<void(runtime::RunContext &)> action);

  SessionStatistics statistics() const;

  const std::shared_ptr<runtime::ResourceManager> resources;

private:
  friend class Fragment;

  void executeDirectly(Node &node, llvm::ArrayRef<Input> inputs);

  Heap &heap;
  const std::stop_token closing;
  const std::optional<Milliseconds> timeout;
  runtime::ThreadPool threads;
  const std::shared_ptr<runtime::Gpu> gpu;
  const host::Environment environment;
  session::Compiler cpuCompiler, gpuCompiler;
  Cache<Program> fragments{512};
};

} // namespace kiln::eager
