// A tile reads an operand of a contraction fastest from a copy that is laid out
// in the order of its reads: [other loops][panel][reduction][column], where a
// panel is as many columns as the tile is wide. The copy is an ordinary map, so
// a copy of weights moves to @prepare like any other invariant.

#include "lib/Compiler/Codegen/Common/LoopMerging.h"
#include "lib/Compiler/Codegen/Cpu/Schedule.h"
#include "lib/Compiler/Codegen/Passes.h"
#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/Invariance.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "runtime/StopScope.h"

using namespace mlir;
using namespace kiln::transforms;

namespace kiln::codegen {

#define GEN_PASS_DEF_PACKOPERANDSPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace {

Nest loopsUsedBy(const Dim &offset, ArrayRef<Dim> loops, ArrayRef<Dim> sizes) {
  Nest used;
  for (auto [index, extent] : llvm::zip(loops, sizes))
    if (offset.dependsOn(index))
      used.add(index, extent);
  return used;
}

/// A load in the reduction of a stage, and the loops that it reads along.
struct Operand {
  Operand(prim::LoopsOp stage, prim::LoadOp load)
      : stage(stage), load(load), column(stage.getLoopIndices().back()),
        width(stage.getExtents().back()) {
    prim::ReduceOp reduction = reductionOf(stage);
    outer = loopsUsedBy(load.getOffset(),
                        ArrayRef<Dim>(stage.getLoopIndices()).drop_back(),
                        stage.getExtents());
    inner = loopsUsedBy(load.getOffset(), reduction.getLoopIndices(),
                        reduction.getExtents());
  }

  bool isWorthPacking(const Invariance &invariance, const Target &target) {
    constexpr int64_t kReadsToRepayTransposing = 4;
    constexpr int64_t kReadsToRepayCopying = 48;
    constexpr int64_t kShortStride = 8; // In vectors.
    // A strided load is so slow that packing pays even if the copy repeats
    // elements, and so is larger than its source.
    int64_t growth = isContiguousIn(load, column) ? 1 : 4;
    Dim offset = load.getOffset();
    Dim elements = product(outer.extents) * product(inner.extents) * width;
    if (load->getParentOp() != reductionOf(stage) || load.getNumConditions() ||
        readsData(offset) || !offset.dependsOn(column) ||
        inner.indices.empty() ||
        estimate(elements, stage) >
            growth * estimate(product(prim::shapeOf(load.getSource())), stage))
      return false;
    if (invariance.contains(load.getSource()) && elements.isConstant() &&
        !offset.anyLeaf(std::mem_fn(&Atom::isSymbol)))
      return true;
    int64_t reads =
        estimate(product(stage.getExtents().drop_back()), stage) /
        std::max<int64_t>(estimate(product(outer.extents), stage), 1);
    if (!isContiguousIn(load, column))
      return reads >= kReadsToRepayTransposing;
    int64_t stride =
        estimate(offset.coefficientOf(inner.indices.back()).value_or(0), stage);
    return reads >= kReadsToRepayCopying &&
           stride * prim::elementBytes(load.getType()) >
               kShortStride * target.vectorBytes;
  }

  void pack(const Schedule &schedule) {
    int64_t panel = schedule.tileWidth();
    if (width.isConstant() && width.constant() < schedule.lanes)
      panel = width.constant();
    auto join = [&](ArrayRef<Dim> before, const Dim &middle,
                    ArrayRef<Dim> after, const Dim &last) {
      Dims all(before);
      all.push_back(middle);
      llvm::append_range(all, after);
      all.push_back(last);
      return all;
    };
    Dims shape =
        join(outer.extents, ceilDiv(width, panel), inner.extents, panel);
    Type element = getElementTypeOrSelf(load.getSource());
    ImplicitLocOpBuilder builder(load.getLoc(), stage);
    auto packed =
        prim::MapOp::create(builder, prim::tensorType(shape, element), shape);
    prim::enterBody(builder, packed);

    Dims own = packed.getLoopIndices();
    Dims old = join(outer.indices, 0, inner.indices, column);
    own.back() += own[outer.indices.size()] * panel;
    Dim offset = substitute(load.getOffset(), old, own);
    prim::YieldOp::create(
        builder, prim::LoadOp::create(builder, load.getSource(), offset,
                                      width - 1 - own.back(),
                                      builder.getZeroAttr(load.getType())));
    redirect(load, packed,
             linearize(join(outer.indices, floorDiv(column, panel),
                            inner.indices, mod(column, panel)),
                       shape));
  }

  prim::LoopsOp stage;
  prim::LoadOp load;
  Dim column, width;
  Nest outer, inner;
};

void packOperands(prim::LoopsOp stage, const Invariance &invariance,
                  const Target &target) {
  runtime::StopScope::poll();
  size_t fixed = bandedLoopsOf(stage);
  mergeLoops(stage, fixed);
  if (stage.getExtents().size() == fixed || !isContraction(stage))
    return;
  SmallVector<Operand, 2> chosen;
  for (prim::LoadOp load : loadsOf(reductionOf(stage))) {
    Operand operand(stage, load);
    if (operand.isWorthPacking(invariance, target))
      chosen.push_back(operand);
    else if (!isContiguousIn(load, operand.column))
      return;
  }
  if (chosen.empty())
    return;
  Schedule schedule = tiledScheduleOf(stage, target, fixed);
  stage->setAttr(kTileAttr,
                 DenseI64ArrayAttr::get(stage.getContext(),
                                        {schedule.rows, schedule.vectors}));
  for (Operand &operand : chosen)
    operand.pack(schedule);
}

struct PackOperandsPass : impl::PackOperandsPassBase<PackOperandsPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::named(isa, getOperation());
    if (failed(target))
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      Invariance invariance(function);
      SmallVector<prim::LoopsOp> contractions;
      function.walk([&](prim::LoopsOp op) {
        if (prim::isStage(op) && !op->hasAttr(kTileAttr) &&
            !exec::isOnGpu(op) && isContraction(op))
          contractions.push_back(op);
      });
      for (prim::LoopsOp stage : contractions)
        packOperands(stage, invariance, *target);
    }
  }
};

} // namespace
} // namespace kiln::codegen
