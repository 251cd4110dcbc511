#include "lib/Compiler/Lowering/FunctionLowering.h"
#include "lib/Compiler/Lowering/Passes.h"
#include "lib/Compiler/Lowering/Redundancy.h"

using namespace mlir;

namespace kiln::lowering {

#define GEN_PASS_DEF_DECOMPOSEPASS
#include "lib/Compiler/Lowering/Passes.h.inc"

namespace {

struct DecomposePass : impl::DecomposePassBase<DecomposePass> {
  void runOnOperation() override {
    auto replace = [](func::FuncOp main, OwningOpRef<func::FuncOp> &lowered,
                      TensorBuilder &b) {
      b.expandFromDims(*lowered);
      mergeEqualOps(*lowered);
      removeUnusedOps(*lowered);
      OpBuilder(main).insert(lowered.release());
      main.erase();
    };
    if (failed(lowerMain(getOperation(), replace)))
      signalPassFailure();
  }
};

} // namespace
} // namespace kiln::lowering
