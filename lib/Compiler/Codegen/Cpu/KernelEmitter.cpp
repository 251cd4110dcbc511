// A phase is the part of a kernel between two barriers. Each is a function of
// its own, whose `noalias` parameters tell LLVM that nothing else touches the
// buffers. That would be untrue across a barrier, as other workers write them.

#include "lib/Compiler/Codegen/Cpu/KernelEmitter.h"

#include "lib/Compiler/Codegen/Common/KernelNeeds.h"
#include "lib/Compiler/Codegen/Common/LoopMerging.h"
#include "lib/Compiler/Codegen/Cpu/StageEmitter.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "runtime/Abi.h"

using namespace mlir;

namespace kiln::codegen {
namespace {

/// The first parameters of a phase's function. The buffers follow them.
enum Parameter { kSymbols, kWorker, kScratch, kNumParameters };

/// The stage of a stitched kernel whose arithmetic can best hide prefetches:
/// the costliest middle stage without a reduction. Null if the kernel is
/// banded, or its traffic is not much larger than the cache.
prim::LoopsOp chooseToPrefetch(exec::KernelOp kernel, const Target &target) {
  auto stages = llvm::to_vector(kernel.getOps<prim::LoopsOp>());
  if (transforms::bandedLoopsOf(stages.front()) ||
      transforms::estimate(trafficOf(kernel), kernel) < 4 * target.cacheBytes)
    return nullptr;
  prim::LoopsOp best;
  for (prim::LoopsOp stage : ArrayRef(stages).drop_back())
    if (stage != stages.front() && !transforms::reductionOf(stage) &&
        stage.getExtents().size() > kernel.getRows() &&
        (!best || transforms::estimate(cyclesOf(stage, target), kernel) >
                      transforms::estimate(cyclesOf(best, target), kernel)))
      best = stage;
  return best;
}

void emitRows(Emitter &e, TileEmitter &tiles, exec::KernelOp kernel,
              const Target &target, ValueRange parameters) {
  auto stages = kernel.getOps<prim::LoopsOp>();
  ArrayRef<Dim> rows =
      (*stages.begin()).getExtents().take_front(kernel.getRows());
  ScratchLayout scratch(kernel);
  prim::LoopsOp prefetcher = chooseToPrefetch(kernel, target);
  forEachTask(e, rows, parameters[kWorker], [&](const Dims &row) {
    for (auto &[tensor, offset] : scratch.tensors) {
      ArrayRef<Dim> extents = tensor.getDefiningOp<prim::MapOp>().getExtents();
      tiles.storage[tensor] = {
          e.addressAt(parameters[kScratch], e.builder.getI8Type(), offset),
          linearize(row, rows) * product(extents.drop_front(rows.size()))};
    }
    for (prim::LoopsOp stage : stages) {
      tiles.companions.clear();
      // The chosen stage prefetches this row of the kernel's results, and the
      // next row of its arguments.
      for (Value buffer : buffersOf(kernel))
        if (stage == prefetcher &&
            product(prim::shapeOf(buffer)) == product(stage.getExtents()))
          tiles.companions.emplace_back(
              buffer, isa<BlockArgument>(buffer)
                          ? product(stage.getExtents().drop_front(rows.size()))
                          : 0);
      emitStage(e, tiles, stage, target, row, /*worker=*/nullptr);
    }
  });
}

/// Emits one stage, or all of them row by row if `stage` is null.
LLVM::LLVMFuncOp emitPhase(exec::KernelOp kernel, prim::LoopsOp stage,
                           size_t number, const Target &target,
                           Globals &globals) {
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
  Emitter e(builder, globals);
  SmallVector<Value> buffers = buffersOf(kernel);
  LLVM::LLVMFuncOp function = beginFunction(
      builder, kernel.getSymName() + "." + Twine(number),
      SmallVector<Type>(kNumParameters + buffers.size(), e.pointerType()));
  function.setLinkage(LLVM::Linkage::Internal);
  function.setNoInline(true);
  for (unsigned i = 0; i < function.getNumArguments(); ++i)
    function.setArgAttr(i, LLVM::LLVMDialect::getNoAliasAttrName(),
                        builder.getUnitAttr());
  // `dereferenceable` lets LLVM hoist the loads of symbols out of loops that
  // may not run.
  if (auto bytes =
          static_cast<int64_t>(kernel.getNumDims() * sizeof(int64_t))) {
    function.setArgAttr(kSymbols,
                        LLVM::LLVMDialect::getDereferenceableAttrName(),
                        builder.getI64IntegerAttr(bytes));
    function.setArgAttr(kSymbols, LLVM::LLVMDialect::getAlignAttrName(),
                        builder.getI64IntegerAttr(alignof(int64_t)));
  }

  ValueRange parameters = function.getArguments();
  e.symbols = parameters[kSymbols];
  TileEmitter tiles(e, parameters[kWorker]);
  tiles.target = &target;
  for (auto [tensor, address] :
       llvm::zip(buffers, parameters.drop_front(kNumParameters)))
    tiles.storage[tensor] = {address};
  for (prim::ScatterOp scatter : kernel.getOps<prim::ScatterOp>())
    tiles.storage[scatter] = tiles.storage.lookup(exec::storageOf(scatter));
  if (stage)
    tiles.guard(stage, [&] {
      emitStage(e, tiles, stage, target, {}, parameters[kWorker]);
    });
  else
    emitRows(e, tiles, kernel, target, parameters);
  LLVM::ReturnOp::create(builder, ValueRange());
  return function;
}

void emitEntry(exec::KernelOp kernel, ArrayRef<LLVM::LLVMFuncOp> phases,
               Globals &globals) {
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
  Emitter e(builder, globals);
  Type pointer = e.pointerType();
  LLVM::LLVMFuncOp function =
      beginFunction(builder, kernel.getSymName(), {pointer, pointer, pointer});
  Value buffers = function.getArgument(0), worker = function.getArgument(2);
  SmallVector<Value> arguments{
      function.getArgument(1), worker,
      e.field(worker, offsetof(KilnWorker, scratch), pointer)};
  for (size_t i : llvm::seq(buffersOf(kernel).size()))
    arguments.push_back(e.field(buffers, i * sizeof(void *), pointer));
  for (LLVM::LLVMFuncOp phase : phases) {
    if (phase != phases.front())
      e.callApi(
          e.field(worker, offsetof(KilnWorker, api), pointer),
          offsetof(KilnApi, barrier),
          {e.field(worker, offsetof(KilnWorker, frame), pointer),
           e.field(worker, offsetof(KilnWorker, count), builder.getI64Type())});
    LLVM::CallOp::create(builder, phase, arguments);
  }
  LLVM::ReturnOp::create(builder, ValueRange());
}

} // namespace

LogicalResult emitKernel(exec::KernelOp kernel, const Target &target,
                         Globals &globals) {
  if (failed(checkEmittable(kernel)))
    return failure();
  auto stages = llvm::to_vector(kernel.getOps<prim::LoopsOp>());
  for (prim::LoopsOp stage : stages)
    mergeLoops(stage, kernel.getRows());
  if (kernel.getRows() && !stages.empty())
    stages = {nullptr};
  SmallVector<LLVM::LLVMFuncOp> phases;
  for (prim::LoopsOp stage : stages)
    phases.push_back(emitPhase(kernel, stage, phases.size(), target, globals));
  emitEntry(kernel, phases, globals);
  kernel.erase();
  return success();
}

} // namespace kiln::codegen
