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

  /// Whether the stage is in a loop that its copy can be hoisted from.
  bool outlastsSteps() {
    auto loop = dyn_cast<scf::WhileOp>(stage->getParentOp());
    return loop && !usesSymbols(load) &&
           !loop->isAncestor(load.getSource().getParentBlock()->getParentOp());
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
    if (outlastsSteps())
      return true;
    if (!isContiguousIn(load, column))
      return reads >= kReadsToRepayTransposing;
    int64_t stride =
        estimate(offset.coefficientOf(inner.indices.back()).value_or(0), stage);
    return reads >= kReadsToRepayCopying &&
           stride * prim::elementBytes(load.getType()) >
               kShortStride * target.vectorBytes;
  }

  void pack(const Schedule &schedule, int64_t vectors) {
    int64_t panel = vectors * schedule.lanes;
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

/// What names the weights that an invariant tensor is made from.
Attribute originOf(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (auto read = dyn_cast<exec::ReadVariableOp>(op))
    return read.getVariableAttr();
  if (auto constant = dyn_cast<prim::ConstantOp>(op))
    return constant.getValue();
  SmallVector<prim::LoadOp> loads = loadsOf(op);
  if (op->getNumOperands())
    return originOf(op->getOperand(0));
  return loads.empty() ? nullptr : originOf(loads.back().getSource());
}

/// Counts the contractions that read each of a function's weights.
class Weights {
public:
  explicit Weights(func::FuncOp function) : invariance(function) {}

  void note(const Contraction &contraction) {
    for (prim::LoadOp load : contraction.columns.loads)
      if (invariance.contains(load.getSource()))
        ++readers[originOf(load.getSource())];
  }
  bool areShared(prim::LoadOp load) const {
    return invariance.contains(load.getSource()) &&
           readers.lookup(originOf(load.getSource())) > 1;
  }

  Invariance invariance;

private:
  DenseMap<Attribute, int64_t> readers;
};

void packOperands(prim::LoopsOp stage, const Weights &weights,
                  const Target &target) {
  runtime::StopScope::poll();
  size_t fixed = bandedLoopsOf(stage);
  mergeLoops(stage, fixed);
  if (stage.getExtents().size() == fixed || !isContraction(stage))
    return;
  SmallVector<Operand, 2> chosen;
  for (prim::LoadOp load : loadsOf(reductionOf(stage))) {
    Operand operand(stage, load);
    if (operand.isWorthPacking(weights.invariance, target))
      chosen.push_back(operand);
    else if (!isContiguousIn(load, operand.column))
      return;
  }
  if (chosen.empty())
    return;
  // Shared weights get panels of one width, so that one copy serves all their
  // tiles. So does a single row, as a core reads several panels from memory
  // faster than it reads one.
  constexpr int64_t kNarrowPanel = 2;
  bool isNarrow =
      product(stage.getExtents().drop_back()) == chosen[0].outer.size() ||
      weights.areShared(chosen[0].load);
  Schedule schedule =
      tiledScheduleOf(stage, target, fixed, isNarrow ? kNarrowPanel : 1);
  stage->setAttr(kTileAttr,
                 DenseI64ArrayAttr::get(stage.getContext(),
                                        {schedule.rows, schedule.vectors}));
  for (Operand &operand : chosen)
    operand.pack(schedule, isNarrow ? std::min(kNarrowPanel, schedule.vectors)
                                    : schedule.vectors);
}

struct PackOperandsPass : impl::PackOperandsPassBase<PackOperandsPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::named(isa, getOperation());
    if (failed(target))
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      Weights weights(function);
      SmallVector<prim::LoopsOp> contractions;
      function.walk([&](prim::LoopsOp op) {
        std::optional<Contraction> found = Contraction::match(op);
        if (!found || op->hasAttr(kTileAttr) || flagOf(op) || exec::isOnGpu(op))
          return;
        contractions.push_back(op);
        weights.note(*found);
      });
      for (prim::LoopsOp stage : contractions)
        packOperands(stage, weights, *target);
    }
  }
};

} // namespace
} // namespace kiln::codegen
