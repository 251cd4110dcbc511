#include "dialects/tf/VariableOps.h"
#include "lib/Compiler/Codegen/Cpu/KernelEmitter.h"
#include "lib/Compiler/Codegen/Host/HostEmitter.h"
#include "lib/Compiler/Codegen/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace kiln::codegen {

#define GEN_PASS_DEF_EMITCPUPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace {

struct EmitCpuPass : impl::EmitCpuPassBase<EmitCpuPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Target> target = Target::named(isa, module);
    Globals globals(module);
    if (failed(target) || failed(emitHostFunctions(module, HostTables(module),
                                                   *target, module, globals)))
      return signalPassFailure();
    for (Operation &op : llvm::make_early_inc_range(module.getOps()))
      if (mlir::isa<func::FuncOp, ModuleOp, tf::InitialValueOp>(op))
        op.erase();
    for (auto kernel :
         llvm::make_early_inc_range(module.getOps<exec::KernelOp>()))
      if (failed(emitKernel(kernel, *target, globals)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace kiln::codegen
