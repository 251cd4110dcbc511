#include "lib/Compiler/Passes/Prim/Contraction.h"

#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::transforms {

void Sources::add(Value value) {
  size_t next = values.size();
  for (values.insert(value); next < values.size(); ++next)
    if (Operation *op = values[next].getDefiningOp())
      op->walk([&](Operation *each) {
        for (Value operand : each->getOperands())
          if (!isa<TensorType>(operand.getType()))
            values.insert(operand);
      });
}

Operation *multiplicationOf(prim::ReduceOp reduce) {
  Operation *term = reduce.getBlock().back().getOperand(0).getDefiningOp();
  bool isSum = llvm::is_contained(
      {arith::AtomicRMWKind::addf, arith::AtomicRMWKind::addi},
      reduce.getKind());
  return isSum && isa_and_nonnull<arith::MulFOp, arith::MulIOp, prim::DotOp>(
                      term)
             ? term
             : nullptr;
}

std::optional<Contraction> Contraction::match(prim::LoopsOp stage) {
  Contraction found{stage, reductionOf(stage)};
  if (!found.reduce || !prim::isStage(stage) || prim::isOrdered(stage) ||
      stage->hasAttr(kAttentionAttr))
    return std::nullopt;
  Dim innermost = innermostIndex(stage);
  std::array operands{&found.rows, &found.columns};
  std::array<Sources, 2> sources;
  Operation *multiplication = multiplicationOf(found.reduce);
  if (multiplication)
    for (size_t side : {0, 1})
      sources[side].add(operands[side]->factor =
                            multiplication->getOperand(side));
  for (prim::LoadOp load : loadsOf(found.reduce)) {
    if (!multiplication)
      sources[innermost != 0 && variesWith(load, innermost)].add(load);
    for (size_t side : {0, 1})
      if (sources[side].has(load))
        operands[side]->loads.push_back(load);
  }

  for (auto [index, extent] :
       llvm::zip(found.reduce.getLoopIndices(), found.reduce.getExtents()))
    if (index != 0)
      found.depth.add(index, extent);
  for (const Sources &each : sources)
    if (llvm::none_of(found.depth.indices,
                      [&](const Dim &index) { return each.hasLoop(index); }))
      return std::nullopt;
  for (auto [index, extent] :
       llvm::zip(stage.getLoopIndices(), stage.getExtents())) {
    bool inFirst = sources[0].hasLoop(index),
         inSecond = sources[1].hasLoop(index);
    if (index != 0)
      (inFirst == inSecond ? found.batch : operands[inSecond]->loops)
          .add(index, extent);
  }
  if (llvm::is_contained(found.rows.loops.indices, innermost))
    std::swap(found.rows, found.columns);
  if (found.rows.loops.indices.empty() && found.columns.loops.indices.empty())
    return std::nullopt;
  return found;
}

} // namespace kiln::transforms
