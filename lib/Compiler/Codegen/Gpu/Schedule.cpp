#include "lib/Compiler/Codegen/Gpu/Schedule.h"

#include "kiln/Error.h"
#include "lib/Compiler/Codegen/Common/KernelNeeds.h"
#include "lib/Compiler/Codegen/Common/LoopMerging.h"
#include "lib/Compiler/Codegen/Gpu/Attention.h"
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

/// Its plain form is the same loop, without tensor cores or asynchronous
/// copies.
std::optional<Schedule> scheduleAttention(prim::LoopsOp stage) {
  std::optional<Tuning> tuning = stage->hasAttr(kTuningAttr)
                                     ? Tuning::of(stage)
                                     : Tuning{.tile = Attention::kTile};
  std::optional<Attention> plan =
      tuning ? Attention::create(stage, *tuning) : std::nullopt;
  if (!plan)
    return std::nullopt;
  return Schedule{.name = "attention",
                  .threads = plan->threads(),
                  .blocks = plan->blocks(),
                  .emit = *plan,
                  .resident = 2};
}

std::optional<Schedule> scheduleTuned(prim::LoopsOp stage) {
  std::optional<Tuning> tuning = Tuning::of(stage);
  if (!tuning || !isa<prim::MapOp>(stage))
    return std::nullopt;
  if (tuning->team)
    return scheduleTunedReduction(stage, *tuning);
  std::optional<transforms::Contraction> product =
      transforms::Contraction::match(stage);
  std::optional<TunedProduct> plan =
      product ? TunedProduct::create(*product, *tuning) : std::nullopt;
  if (!plan)
    return std::nullopt;
  // With no loop to hold its sums, a kernel needs so few registers that `ptxas`
  // would spill some to fit in another block.
  bool hasOneRound = isNonNegative(tuning->tile.depth - product->depth.size());
  return Schedule{.name = "tuned contraction",
                  .threads = plan->threads(),
                  .blocks = plan->split.blocks(),
                  .emit = *plan,
                  .scratchBytes = plan->scratchBytes(),
                  .resident = hasOneRound ? 2 : 0};
}

} // namespace

std::optional<Schedule> scheduleOf(exec::KernelOp kernel) {
  auto stages = kernel.getOps<prim::LoopsOp>();
  for (prim::LoopsOp stage : stages)
    mergeLoops(stage, kernel.getRows());
  if (kernel.getRows())
    return scheduleRows(kernel);
  if ((*stages.begin())->hasAttr(transforms::kAttentionAttr))
    return scheduleAttention(*stages.begin());
  if ((*stages.begin())->hasAttr(kTuningAttr))
    return scheduleTuned(*stages.begin());
  for (auto attempt :
       {scheduleAtomics, scheduleRunningSum, scheduleRuns, scheduleContraction,
        scheduleReduction, scheduleTranspose})
    if (std::optional<Schedule> schedule = attempt(*stages.begin()))
      return schedule;
  return scheduleElements(*stages.begin());
}

SmallVector<prim::CheckOp> checksOf(exec::KernelOp kernel) {
  SmallVector<prim::CheckOp> checks;
  kernel.walk([&](prim::CheckOp check) { checks.push_back(check); });
  return checks;
}

Launch::Launch(exec::KernelOp original) {
  OwningOpRef<exec::KernelOp> copy = original.clone();
  std::optional<Schedule> found = scheduleOf(*copy);
  if (!found)
    throw Error(Code::InvalidArgument,
                "the gpu.tuning of kernel " + original.getSymName().str() +
                    " is malformed, or does not suit its stage");
  const Schedule &schedule = *found;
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
