#include "lib/Compiler/Pipeline/RunPasses.h"

#include "runtime/StopScope.h"

#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace kiln {

LogicalResult runPasses(PassManager &passes, Operation *op) {
  MLIRContext &context = *op->getContext();
  std::exception_ptr thrown;
  context.registerActionHandler(
      [&](function_ref<void()> step, const tracing::Action &action) {
        // A conversion aborts the process if a step within it is left out.
        if (!isa<PassExecutionAction>(action))
          return step();
        if (thrown)
          return;
        try {
          runtime::StopScope::poll();
          step();
        } catch (const std::exception &) {
          thrown = std::current_exception();
        }
      });
  LogicalResult result = passes.run(op);
  context.registerActionHandler(nullptr);
  if (thrown)
    std::rethrow_exception(thrown);
  return result;
}

} // namespace kiln
