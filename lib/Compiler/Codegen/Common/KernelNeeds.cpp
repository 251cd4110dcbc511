#include "lib/Compiler/Codegen/Common/KernelNeeds.h"

#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "runtime/Memory.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::codegen {
namespace {

/// The estimated cost of a loop nest in scalar operations, with maths functions
/// and memory accesses counted as several.
Dim workOf(prim::LoopsOp loops, bool isStage) {
  constexpr int64_t kFunctionWork = 16;
  constexpr int64_t kMemoryWork = 4;
  constexpr int64_t kGatherWork = 32;
  Dim work;
  for (Operation &op : loops.getBlock()) {
    if (auto nested = dyn_cast<prim::LoopsOp>(op))
      work += workOf(nested, false);
    else if (isa<math::MathDialect>(op.getDialect()) || isa<arith::DivFOp>(op))
      work += kFunctionWork;
    else if (auto load = dyn_cast<prim::LoadOp>(op);
             load && transforms::readsData(load.getOffset()))
      work += kGatherWork;
    else if (isStage && isa<prim::LoadOp, prim::YieldOp, prim::StoreOp>(op))
      work += kMemoryWork;
    else if (isStage || isa<prim::LoadOp>(op))
      work += 1;
  }
  return (work == 0 ? 1 : work) * product(loops.getExtents());
}

/// How many times a launch runs `op`. Attention's schedule computes a score
/// once for all its uses, so only the sum of the values and one product count.
/// A stage with a flag seldom runs at all.
Dim countRuns(Operation *op) {
  prim::LoopsOp stage = prim::enclosingStage(op);
  if (stage && transforms::flagOf(stage))
    return 0;
  Dim count = 1;
  for (Operation *loops = op;
       (loops = loops->getParentOfType<prim::LoopsOp>());)
    count *= product(cast<prim::LoopsOp>(loops).getExtents());
  if (!stage || !stage->hasAttr(transforms::kAttentionAttr))
    return count;
  if (transforms::reductionOf(stage)->isAncestor(op))
    return floorDiv(count, stage.getExtents().back());
  auto reduce = op->getParentOfType<prim::ReduceOp>();
  bool isShared =
      reduce &&
      (reduce->getParentOp() != stage ||
       (!isa<prim::LoadOp>(op) && op != transforms::multiplicationOf(reduce)));
  return isShared ? 0 : count;
}

} // namespace

SmallVector<Value> buffersOf(exec::KernelOp kernel) {
  SmallVector<Value> buffers(kernel.getBody().getArguments());
  for (auto [i, result] : llvm::enumerate(kernel.getReturnedValues()))
    if (!kernel.getTiedArgument(i))
      buffers.push_back(exec::storageOf(result));
  return buffers;
}

ScratchLayout::ScratchLayout(exec::KernelOp kernel) {
  constexpr auto kAlignment = static_cast<int64_t>(runtime::kAlignment);
  SmallVector<Value> buffers = buffersOf(kernel);
  for (prim::MapOp map : kernel.getOps<prim::MapOp>()) {
    if (llvm::is_contained(buffers, map.getResult()))
      continue;
    tensors.emplace_back(map, bytes);
    Dim row = product(map.getExtents().drop_front(kernel.getRows()));
    bytes += ceilDiv(row * prim::elementBytes(map.getType()), kAlignment) *
             kAlignment;
  }
}

Dim cyclesOf(prim::LoopsOp stage, const Target &target) {
  // Two vector ops a cycle, of four-byte lanes.
  return floorDiv(workOf(stage, true), target.vectorBytes / 2);
}

Dim cyclesOf(exec::KernelOp kernel, const Target &target) {
  Dim cycles;
  for (prim::LoopsOp stage : kernel.getOps<prim::LoopsOp>())
    cycles += cyclesOf(stage, target);
  return cycles;
}

Dim flopsOf(exec::KernelOp kernel) {
  Dim flops;
  kernel.walk([&](Operation *op) {
    if (auto dot = dyn_cast<prim::DotOp>(op))
      flops += countRuns(op) * 2 * dot.getNumParts();
    if (op->getNumResults() != 1 || !isa<FloatType>(op->getResultTypes()[0]))
      return;
    if (auto reduce = dyn_cast<prim::ReduceOp>(op))
      flops += countRuns(op) * product(reduce.getExtents());
    else if (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
             !isa<arith::ConstantOp, arith::SelectOp>(op))
      flops += countRuns(op) * (isa<math::FmaOp>(op) ? 2 : 1);
  });
  return flops;
}

Dim trafficOf(exec::KernelOp kernel) {
  Dim bytes;
  auto add = [&](Value tensor, const Dim &accesses) {
    bytes += min(accesses * prim::elementBytes(tensor.getType()),
                 prim::byteSize(tensor.getType()));
  };
  for (Value argument : kernel.getBody().getArguments()) {
    Dim reads;
    for (Operation *user : argument.getUsers())
      if (isa<prim::LoadOp>(user))
        reads += countRuns(user);
    add(argument, reads);
  }
  for (Value result : kernel.getReturnedValues())
    add(result,
        countRuns(&result.getDefiningOp<prim::LoopsOp>().getBlock().back()));
  return bytes;
}

LogicalResult checkEmittable(exec::KernelOp kernel) {
  if (!kernel.getRows() && !ScratchLayout(kernel).tensors.empty())
    return kernel.emitOpError("must return each map, unless it has rows");
  if (kernel.getRows() && !kernel.getOps<prim::ScatterOp>().empty())
    return kernel.emitOpError("cannot stitch a scatter");
  auto check = [&](Operation *op) -> WalkResult {
    if (!prim::enclosingStage(op) ||
        isa<prim::LoadOp, prim::CurrentOp, prim::IndexOp, prim::ReduceOp,
            prim::CheckOp, prim::DotOp, prim::OnlyIfOp, prim::YieldOp,
            prim::StoreOp>(op))
      return success();
    if (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
        op->getNumResults() == 1 && op->getResult(0).getType().isIntOrFloat())
      return success();
    return op->emitOpError("is not arithmetic on single elements");
  };
  return failure(kernel.walk(check).wasInterrupted());
}

} // namespace kiln::codegen
