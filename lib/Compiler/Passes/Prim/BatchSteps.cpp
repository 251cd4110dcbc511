// A recurrent layer multiplies each step of its input by the same weights. One
// product for all the steps, before the loop, reads those weights once. It also
// leaves the cache to the recurrent weights, which each step must read.

#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/Fuse.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_BATCHSTEPSPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

constexpr int64_t kMaxBatchedBytes = 64 << 20;
/// If the batched product's size is unknown, how many times larger than the
/// input sequence it may be.
constexpr int64_t kMaxGrowth = 16;

/// The symbol that chooses a step, and how many steps there are to choose from.
struct Steps {
  Dim symbol, count;
  /// The size of the whole input sequence.
  Dim bytes;
};

/// The steps that `reduce` chooses among, if it can be computed for all of them
/// before `loop`. It must read only tensors from outside the loop, and be in
/// bounds for every step without relying on a check inside the loop.
std::optional<Steps> stepsOf(prim::ReduceOp reduce, scf::WhileOp loop) {
  int64_t numEntry =
      exec::numEntrySymbols(loop->getParentOfType<func::FuncOp>());
  auto isSettled = [&](const Dim &dim) {
    return isNonNegative(dim) && !readsData(dim) &&
           !dim.anyLeaf([&](const Atom &leaf) {
             return leaf.isSymbol() && leaf.id >= numEntry;
           });
  };
  Block &body = reduce.getBlock();
  if (!llvm::all_of(reduce.getExtents(), isSettled) ||
      !llvm::all_of(prim::enclosingStage(reduce).getExtents(), isSettled) ||
      !llvm::all_of(body.without_terminator(), [&](Operation &op) {
        return isa<prim::LoadOp>(op) ||
               (&op == multiplicationOf(reduce) &&
                llvm::all_of(op.getOperands(), [&](Value operand) {
                  return operand.getParentBlock() == &body;
                }));
      }))
    return std::nullopt;

  std::optional<Steps> steps;
  bool sharesWeights = false;
  for (prim::LoadOp load : loadsOf(reduce)) {
    Dims index = load.getIndex(), shape = prim::shapeOf(load.getSource());
    if (load.getNumConditions() || index.size() != shape.size() ||
        loop->isAncestor(load.getSource().getParentBlock()->getParentOp()) ||
        !llvm::all_of(shape, isSettled))
      return std::nullopt;
    bool isStepped = false;
    for (auto [position, size] : llvm::zip(index, shape)) {
      if (isSettled(position) && isNonNegative(size - 1 - position))
        continue;
      if (!position.asAtom() || !position.asAtom()->isSymbol() ||
          (steps && (steps->symbol != position || steps->count != size)))
        return std::nullopt;
      steps = {position, size, prim::byteSize(load.getSource().getType())};
      isStepped = true;
    }
    sharesWeights |= !isStepped;
  }
  // An entry symbol is the same in every iteration, so it does not choose a
  // step.
  return sharesWeights && steps && steps->symbol.asAtom()->id >= numEntry
             ? steps
             : std::nullopt;
}

bool batch(prim::MapOp stage, scf::WhileOp loop) {
  prim::ReduceOp reduce = reductionOf(stage);
  if (!reduce || !isa<Float32Type, Float64Type>(reduce.getType()) ||
      reduce.getBlock().back().getOperand(0).getParentBlock() !=
          &reduce.getBlock())
    return false;
  std::optional<Steps> steps = stepsOf(reduce, loop);
  if (!steps)
    return false;
  Dims shape{steps->count};
  llvm::append_range(shape, stage.getExtents());
  Type type = prim::tensorType(shape, reduce.getType());
  Dim bytes = prim::byteSize(type);
  if (!isNonNegative(
          (bytes.isConstant() ? kMaxBatchedBytes : kMaxGrowth * steps->bytes) -
          bytes))
    return false;

  ImplicitLocOpBuilder builder(reduce.getLoc(), loop);
  auto all = prim::MapOp::create(builder, type, shape);
  all->setDiscardableAttrs(stage->getDiscardableAttrDictionary());
  prim::enterBody(builder, all);
  Dims old{steps->symbol}, own = all.getLoopIndices();
  old.append(stage.getLoopIndices());
  Operation *copy = builder.clone(*reduce);
  rewriteExprs(copy,
               [&](const Dim &expr) { return substitute(expr, old, own); });
  prim::YieldOp::create(builder, copy->getResult(0));

  builder.setInsertionPoint(reduce);
  reduce->replaceAllUsesWith(prim::LoadOp::create(builder, all, old));
  reduce.erase();
  return true;
}

struct BatchStepsPass : impl::BatchStepsPassBase<BatchStepsPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      bool changed = false;
      function.walk([&](scf::WhileOp loop) {
        for (prim::MapOp stage : loop.getAfterBody()->getOps<prim::MapOp>())
          changed |= batch(stage, loop);
      });
      if (changed)
        fuse(function);
    }
  }
};

} // namespace
} // namespace kiln::transforms
