#include "lib/Compiler/Codegen/Gpu/Schedule.h"

#include "lib/Compiler/Codegen/Common/KernelNeeds.h"
#include "lib/Compiler/Codegen/Common/LoopMerging.h"
#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::codegen::gpu {
namespace {

/// Whether `factor` reads a matrix of `sizes` at `index` transposed (true) or
/// as stored (false). Absent if it does neither.
std::optional<bool> isTransposed(prim::LoadOp factor, const Dims &index,
                                 const Dims &sizes) {
  if (!factor || factor.getNumConditions())
    return std::nullopt;
  if (factor.getOffset() == linearize(index, sizes))
    return false;
  if (factor.getOffset() ==
      linearize({index[1], index[0]}, {sizes[1], sizes[0]}))
    return true;
  return std::nullopt;
}

/// If the stage is a plain float32 matrix product, records its operands and
/// sizes in `launch`, so that the runtime may use cuBLAS.
void findProduct(prim::LoopsOp stage, Launch &launch) {
  std::optional<transforms::Contraction> product =
      transforms::Contraction::match(stage);
  if (!product || !isa<prim::MapOp>(stage) || product->hasEpilogue() ||
      !product->reduce.getType().isF32() || stage.getExtents().size() != 2 ||
      product->depth.indices.size() != 1)
    return;
  Dims index = stage.getLoopIndices();
  Dim step = product->depth.indices.front();
  Dims sizes{stage.getExtents()[0], stage.getExtents()[1],
             product->depth.size()};
  prim::LoadOp a = product->rows.asLoad(), b = product->columns.asLoad();
  std::optional<bool> transposeA =
      isTransposed(a, {index[0], step}, {sizes[0], sizes[2]});
  std::optional<bool> transposeB =
      isTransposed(b, {step, index[1]}, {sizes[2], sizes[1]});
  if (!transposeA || !transposeB)
    return;
  auto bufferOf = [](prim::LoadOp load) {
    return cast<BlockArgument>(load.getSource()).getArgNumber();
  };
  launch.kernel.product = {bufferOf(a), bufferOf(b), *transposeA, *transposeB};
  launch.productSizes = sizes;
}

} // namespace

Schedule scheduleOf(exec::KernelOp kernel) {
  auto stages = kernel.getOps<prim::LoopsOp>();
  for (prim::LoopsOp stage : stages)
    mergeLoops(stage, kernel.getRows());
  if (kernel.getRows())
    return scheduleRows(kernel);
  for (auto attempt : {scheduleAtomics, scheduleContraction, scheduleReduction,
                       scheduleTranspose})
    if (std::optional<Schedule> schedule = attempt(*stages.begin()))
      return std::move(*schedule);
  return scheduleElements(*stages.begin());
}

SmallVector<prim::CheckOp> checksOf(exec::KernelOp kernel) {
  SmallVector<prim::CheckOp> checks;
  kernel.walk([&](prim::CheckOp check) { checks.push_back(check); });
  return checks;
}

Launch::Launch(exec::KernelOp original) {
  OwningOpRef<exec::KernelOp> copy = original.clone();
  Schedule schedule = scheduleOf(*copy);
  kernel = {.threads = schedule.threads,
            .numDims = original.getNumDims(),
            .numBuffers = buffersOf(original).size()};
  blocks = schedule.blocks;
  scratchBytes = schedule.scratchBytes;
  for (prim::CheckOp check : checksOf(*copy))
    kernel.checks.push_back(check.getMessage().str());
  if (!copy->getRows())
    findProduct(*copy->getOps<prim::LoopsOp>().begin(), *this);
}

} // namespace kiln::codegen::gpu
