#include "lib/Compiler/Codegen/Common/KernelNeeds.h"
#include "lib/Compiler/Codegen/Gpu/BlockEmitter.h"
#include "lib/Compiler/Codegen/Gpu/Schedule.h"
#include "lib/Compiler/Codegen/Passes.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace kiln::codegen {

#define GEN_PASS_DEF_EMITGPUPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace {

using runtime::kNumGpuParameters;

LogicalResult checkLimits(exec::KernelOp kernel) {
  if (!kernel.getRows() &&
      !llvm::hasSingleElement(kernel.getOps<prim::LoopsOp>()))
    return kernel.emitOpError("must have one stage, unless it has rows");
  if ((kNumGpuParameters + kernel.getNumDims() + buffersOf(kernel).size()) *
          sizeof(int64_t) >
      runtime::cuda::kMaxParameterBytes)
    return kernel.emitOpError("has more operands than a GPU's kernel can take");
  for (prim::CheckOp check : gpu::checksOf(kernel))
    if (check.getDetails().size() > runtime::GpuFailure::kMaxDetails)
      return check.emitOpError("has more details than a GPU can report");
  return checkEmittable(kernel);
}

void describeBuffers(LLVM::LLVMFuncOp function, exec::KernelOp kernel,
                     const gpu::Schedule &schedule) {
  // Enough for the widest access. Allocations and slots have more.
  constexpr int64_t kAlignment = 16;
  Builder builder(function);
  SmallVector<Value> buffers = buffersOf(kernel);
  for (auto [i, tensor] : llvm::enumerate(buffers)) {
    unsigned number = function.getNumArguments() - buffers.size() + i;
    bool isRead = isa<BlockArgument>(tensor) &&
                  llvm::all_of(tensor.getUsers(), llvm::IsaPred<prim::LoadOp>);
    function.setArgAttr(number, LLVM::LLVMDialect::getAlignAttrName(),
                        builder.getI64IntegerAttr(kAlignment));
    if (isRead)
      function.setArgAttr(number, LLVM::LLVMDialect::getReadonlyAttrName(),
                          builder.getUnitAttr());
    // It would let LLVM move an access past a barrier.
    if (isRead || !schedule.sharesResults)
      function.setArgAttr(number, LLVM::LLVMDialect::getNoAliasAttrName(),
                          builder.getUnitAttr());
  }
}

void emitKernel(exec::KernelOp kernel, const gpu::Schedule &schedule,
                Globals &globals) {
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
  Emitter e(builder, globals);
  size_t numDims = kernel.getNumDims();
  SmallVector<Value> buffers = buffersOf(kernel);
  SmallVector<Type> parameters(kNumGpuParameters, e.pointerType());
  parameters[runtime::kGpuTicket] = builder.getI64Type();
  parameters.append(numDims, builder.getI64Type());
  parameters.append(buffers.size(), e.pointerType());

  LLVM::LLVMFuncOp function =
      beginFunction(builder, kernel.getSymName(), parameters);
  function->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                    builder.getUnitAttr());
  function->setAttr(
      NVVM::NVVMDialect::getMaxntidAttrName(),
      builder.getDenseI32ArrayAttr(static_cast<int32_t>(schedule.threads)));
  if (schedule.resident)
    function->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                      builder.getI32IntegerAttr(schedule.resident));
  function->setAttr("schedule", builder.getStringAttr(schedule.name));
  describeBuffers(function, kernel, schedule);

  ValueRange arguments = function.getArguments().drop_front(kNumGpuParameters);
  if (numDims)
    e.symbols = e.fill(e.stackArray(numDims), arguments.take_front(numDims));
  gpu::BlockEmitter block(e, function, schedule.threads, schedule.blocks,
                          gpu::checksOf(kernel));
  for (auto [tensor, address] :
       llvm::zip(buffers, arguments.drop_front(numDims)))
    block.storage[tensor] = {address};
  for (prim::ScatterOp scatter : kernel.getOps<prim::ScatterOp>())
    block.storage[scatter] = block.storage.lookup(exec::storageOf(scatter));
  if (schedule.blocks != 0)
    block.guard(*kernel.getOps<prim::LoopsOp>().begin(),
                [&] { schedule.emit(block); });
  LLVM::ReturnOp::create(builder, ValueRange());
}

struct EmitGpuPass : impl::EmitGpuPassBase<EmitGpuPass> {
  void runOnOperation() override {
    Globals globals(getOperation());
    for (Operation *op :
         llvm::to_vector(llvm::make_pointer_range(getOperation().getOps()))) {
      if (auto kernel = dyn_cast<exec::KernelOp>(op);
          kernel && exec::isOnGpu(kernel)) {
        if (failed(checkLimits(kernel)))
          return signalPassFailure();
        std::optional<gpu::Schedule> schedule = gpu::scheduleOf(kernel);
        if (!schedule) {
          kernel.emitOpError("has a gpu.tuning that is malformed, or does not "
                             "suit its stage");
          return signalPassFailure();
        }
        emitKernel(kernel, *schedule, globals);
      }
      op->erase();
    }
  }
};

} // namespace
} // namespace kiln::codegen
