#include "lib/Compiler/Passes/Exec/Buffers.h"
#include "lib/Compiler/Passes/Exec/Selects.h"
#include "lib/Compiler/Passes/Passes.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_PLANMEMORYPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

bool isPlanned(func::FuncOp function) {
  auto isBuffer = llvm::IsaPred<exec::BufferType>;
  return llvm::any_of(function.getArgumentTypes(), isBuffer) ||
         function
             .walk([&](Operation *op) {
               return WalkResult(
                   failure(llvm::any_of(op->getResultTypes(), isBuffer)));
             })
             .wasInterrupted();
}

struct PlanMemoryPass : impl::PlanMemoryPassBase<PlanMemoryPass> {
  void runOnOperation() override {
    SymbolTable kernels(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (isPlanned(function))
        continue;
      turnSelectsIntoBranches(function);
      if (failed(bufferize(function, kernels)))
        return signalPassFailure();
      assignSlots(function);
      countReferences(function);
    }
  }
};

} // namespace
} // namespace kiln::transforms
