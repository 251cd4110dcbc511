#include "lib/Compiler/Compile.h"

#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Execution/Loader.h"
#include "lib/Compiler/Pipeline/Driver.h"
#include "lib/Compiler/Driver/PlacementLog.h"
#include "lib/Compiler/Driver/Slicing.h"
#include "lib/Compiler/Driver/Specialization.h"
#include "lib/Compiler/Driver/StateShapes.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::session {
using import::entryOf;

bool isShapeLike(const Tensor &tensor) {
  return transforms::isShapeLike(tensor.dtype(), tensor.size());
}

std::unique_ptr<Variant> Compiler::compile(const model::Model &model,
                                           const model::Request &request,
                                           size_t begin, Arguments feeds,
                                           ArrayRef<Shape> shapes) {
  runtime::Clock::time_point start = runtime::Clock::now();
  std::shared_ptr<MLIRContext> context = createContext();

  PipelineOptions options{placement.gpu != nullptr, placement.isSoft,
                          placement.isResident};
  options.threads = threads;
  std::vector<Guard::Constant> constants;
  std::optional<size_t> end;
  // Each failure makes one more argument a constant, or the piece shorter.
  while (true) {
    OwningOpRef<ModuleOp> module = model.import(request, *context);
    if (std::optional<Error> error =
            advance(*module, Phase::Imported, Phase::Inlined, options))
      throw Error(*error);
    Slicer slicer(entryOf(*module));
    if (begin)
      slicer.dropBefore(begin);
    if (end)
      slicer.dropFrom(*end);
    Guard guard = specialize(entryOf(*module), feeds, shapes, constants);
    guard.stateTests = declareStateShapes(*module, environment.resources);
    std::optional<PlacementLog> log;
    if (placement.log)
      log.emplace(*module, options.usesGpu);

    if (std::optional<Error> error =
            advance(*module, Phase::Inlined, Phase::Planned, options)) {
      std::vector needed = neededValues(entryOf(*module), guard, feeds);
      std::optional<size_t> cut = slicer.requestedCut();
      if (cut &&
          (needed.empty() ||
           !std::ranges::all_of(needed, isShapeLike, &Guard::Constant::value)))
        end = cut;
      else if (!needed.empty())
        llvm::append_range(constants, needed);
      else
        throw Error(*error);
      continue;
    }
    tighten(guard, entryOf(*module));
    if (log)
      llvm::for_each(log->lines(*module), placement.log);
    runtime::Program program =
        jit::load(*module, {environment, context, threads, placement.gpu});
    count(start, program);
    auto variant =
        std::make_unique<Variant>(std::move(guard), std::move(program));
    variant->end = end;
    return variant;
  }
}

void Compiler::count(runtime::Clock::time_point start,
                     const runtime::Program &program) {
  std::lock_guard lock(mutex);
  totals.compileTime += runtime::Clock::now() - start;
  totals.kernels += std::ssize(program.sites);
  ++totals.compilations;
}

SessionStatistics Compiler::statistics() const {
  std::lock_guard lock(mutex);
  return totals;
}

} // namespace kiln::session
