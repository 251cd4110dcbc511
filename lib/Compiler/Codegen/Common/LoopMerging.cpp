#include "lib/Compiler/Codegen/Common/LoopMerging.h"

#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::codegen {
namespace {

/// Whether the loop `outer` can merge with the next one in: every expression
/// uses their indices i and j only as `i * extent + j`.
bool walkAsOne(prim::LoopsOp loops, size_t outer) {
  Dims indices = loops.getLoopIndices();
  const Dim &extent = loops.getExtents()[outer + 1];
  auto agrees = [&](const Dim &expr) {
    std::optional<Dim> step = expr.coefficientOf(indices[outer + 1]);
    return step && expr.coefficientOf(indices[outer]) == *step * extent;
  };
  return !loops
              ->walk([&](prim::IndexedOp op) {
                return WalkResult(
                    success(llvm::all_of(op.getBoundExprs(), agrees)));
              })
              .wasInterrupted();
}

void removeLoop(prim::LoopsOp loops, size_t axis) {
  Dim index = loops.getLoopIndices()[axis];
  transforms::rewriteExprs(
      loops, [&](const Dim &expr) { return expr.substitute(index, 0); });
  Dims extents(loops.getExtents());
  if (axis + 1 < extents.size())
    extents[axis + 1] *= extents[axis];
  extents.erase(extents.begin() + axis);
  loops.getBlock().eraseArgument(axis);
  loops.setExtents(extents);
}

void mergeNest(prim::LoopsOp loops, size_t keep) {
  for (size_t axis = loops.getExtents().size(); axis-- > keep;)
    if (loops.getExtents()[axis] == 1 ||
        (axis + 1 < loops.getExtents().size() && walkAsOne(loops, axis)))
      removeLoop(loops, axis);
}

} // namespace

void mergeLoops(prim::LoopsOp stage, size_t keep) {
  for (prim::LoadOp load : transforms::loadsOf(stage)) {
    Dims exprs = load.getConditions();
    exprs.insert(exprs.begin(), load.getOffset());
    cast<prim::IndexedOp>(*load).setBoundExprs(exprs);
  }
  stage->walk([](prim::CurrentOp current) {
    cast<prim::IndexedOp>(*current).setBoundExprs(current.getOffset());
  });
  keep = stage->hasAttr(transforms::kUnrolledAttr)
             ? stage.getExtents().size()
             : std::max<size_t>(keep, prim::isOrdered(stage));
  if (auto store = dyn_cast<prim::StoreOp>(stage.getBlock().back()))
    cast<prim::IndexedOp>(*store).setBoundExprs(store.getOffset());
  stage->walk([&](prim::LoopsOp loops) {
    mergeNest(loops, loops == stage ? keep : 0);
  });
}

} // namespace kiln::codegen
