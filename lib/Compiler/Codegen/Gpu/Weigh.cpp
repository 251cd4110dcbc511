// The rates are rough, and are those of a server: they need only tell work that
// clearly repays the GPU's costs from work that clearly does not.

#include "lib/Compiler/Codegen/Common/KernelNeeds.h"
#include "lib/Compiler/Codegen/Passes.h"
#include "lib/Compiler/Passes/Prim/Invariance.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace kiln::codegen {

#define GEN_PASS_DEF_WEIGHGPUPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace {

/// In microseconds: to start a run on the GPU and wait for it, and for a
/// kernel.
constexpr double kRunTime = 25, kKernelTime = 1.6;
/// In a microsecond: a core's cycles, how many of those the GPU does the work
/// of, and the bytes that pass between the two.
constexpr double kCoreRate = 3e3, kGpuRate = 1e6, kTransferRate = 4e3;
/// The cycles that repay another thread, and a loop's steps.
constexpr double kCyclesPerThread = 2e4, kSteps = 64;

/// What a run would take on each device, in microseconds.
struct Times {
  /// Each size that is unknown is taken as `growth` times what is typical.
  Times(func::FuncOp function, int64_t threads, int64_t growth) {
    auto valueOf = [&](const Dim &dim) {
      return static_cast<double>(
          dim.substitute([&](const Atom &leaf) {
               return growth * transforms::estimate(leaf.toDim(), function);
             })
              .constant());
    };
    auto transferOf = [&](Value tensor) {
      return isa<RankedTensorType>(tensor.getType())
                 ? valueOf(prim::byteSize(tensor.getType())) / kTransferRate
                 : 0;
    };
    transforms::Invariance invariant(function);
    function.walk([&](Operation *op) {
      // Another program may want such a variable on the GPU.
      if (auto write = dyn_cast<exec::WriteVariableOp>(op))
        cpu += transferOf(write.getValue());
      if (isa<func::ReturnOp>(op))
        for (Value result : op->getOperands())
          gpu += transferOf(result);
      if (!prim::isStage(op) || invariant.contains(op) ||
          op->hasAttr(exec::kCpuAttr) ||
          transforms::flagOf(cast<prim::LoopsOp>(op)))
        return;
      double cycles =
          valueOf(cyclesOf(cast<prim::LoopsOp>(op), Target::host()));
      double runs = op->getParentOfType<scf::WhileOp>() ? kSteps : 1;
      cpu += runs * cycles / kCoreRate /
             std::clamp(cycles / kCyclesPerThread, 1.0,
                        static_cast<double>(threads));
      gpu += runs * (kKernelTime + cycles / kGpuRate);
    });
    for (Value argument : function.getArguments())
      gpu += transferOf(argument);
  }

  double cpu = 0, gpu = kRunTime;
};

struct WeighGpuPass : impl::WeighGpuPassBase<WeighGpuPass> {
  using Base::Base;

  void runOnOperation() override {
    // The same code will serve larger sizes, on which the CPU could lose by far
    // more than it wins on these.
    constexpr int64_t kGrowth = 64;
    if (getOperation()->hasAttr(exec::kWantsGpuAttr))
      return;
    int64_t threads = std::max<int64_t>(workers, 1);
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (Times now(function, threads, 1), later(function, threads, kGrowth);
          now.cpu < now.gpu && later.cpu < later.gpu)
        function->setAttr(
            exec::kPassedOverAttr,
            StringAttr::get(&getContext(),
                            llvm::formatv("a run is estimated to take {0:F0} "
                                          "us on the CPU, and {1:F0} us there",
                                          now.cpu, now.gpu)));
  }
};

} // namespace
} // namespace kiln::codegen
