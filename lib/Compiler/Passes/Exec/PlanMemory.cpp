#include "lib/Compiler/Passes/Exec/Buffers.h"
#include "lib/Compiler/Passes/Passes.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_PLANMEMORYPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

struct PlanMemoryPass : impl::PlanMemoryPassBase<PlanMemoryPass> {
  void runOnOperation() override {
    SymbolTable kernels(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (failed(bufferize(function, kernels)))
        return signalPassFailure();
      assignSlots(function);
      countReferences(function);
    }
  }
};

} // namespace
} // namespace kiln::transforms
