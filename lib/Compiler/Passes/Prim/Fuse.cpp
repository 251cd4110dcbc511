// Fusion replaces a load by the body of the map that it reads. Maps are visited
// last to first, so each is judged against consumers that are already fused.

#include "lib/Compiler/Passes/Prim/Fuse.h"

#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Prim/Invariance.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "lib/Compiler/Passes/Prim/Trim.h"
#include "runtime/StopScope.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_FUSEPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

/// Keeps the time to compile a kernel in bounds.
constexpr int64_t kMaxFusedOps = 256;
/// Integer arithmetic of up to this many ops is cheaper to repeat in its
/// consumer than to launch as a kernel.
constexpr int64_t kMaxRepeatedOps = 24;

/// Where the element at `index` of shape `from` is in shape `to`, if that takes
/// no division. Runs of axes with equal products are converted separately, so
/// that an index which strays into padding stays on its own axis.
std::optional<Dims> reshapeIndex(ArrayRef<Dim> index, ArrayRef<Dim> from,
                                 ArrayRef<Dim> to) {
  Dims result;
  int64_t divisions = countDivisions(index);
  auto matchingRuns = [&]() -> std::pair<size_t, size_t> {
    for (size_t m = 1; m <= from.size(); ++m)
      for (size_t n = 1; n <= to.size(); ++n)
        if (product(from.take_front(m)) == product(to.take_front(n)))
          return {m, n};
    return {from.size(), to.size()};
  };
  while (!to.empty()) {
    auto [m, n] = matchingRuns();
    result.append(delinearize(
        linearize(index.take_front(m), from.take_front(m)), to.take_front(n)));
    index = index.drop_front(m);
    from = from.drop_front(m);
    to = to.drop_front(n);
  }
  if (countDivisions(result) > divisions)
    return std::nullopt;
  return result;
}

void bypassReshape(prim::LoadOp load) {
  while (auto reshape = load.getSource().getDefiningOp<prim::ReshapeOp>()) {
    Dims index = load.getIndex(), from = prim::shapeOf(reshape.getType());
    if (index.size() != from.size())
      from = {product(from)};
    std::optional<Dims> direct =
        reshapeIndex(index, from, prim::shapeOf(reshape.getSource()));
    load = redirect(load, reshape.getSource(),
                    direct.value_or(Dims{load.getOffset()}));
  }
}

/// The iteration of `producer` that computes what `load` reads.
std::optional<Dims> iterationOf(prim::MapOp producer, prim::LoadOp load) {
  Dims index = load.getIndex(), shape = prim::shapeOf(producer.getType());
  if (index.size() != shape.size())
    shape = {product(shape)};
  if (ArrayRef(shape) == producer.getExtents())
    return index;
  return reshapeIndex(index, shape, producer.getExtents());
}

/// The only op of a trivial map, which is one that just moves elements or
/// repeats a constant. Null for any other map.
Operation *trivialBodyOf(prim::MapOp map) {
  Block &body = map.getBlock();
  if (body.getOperations().size() != 2 ||
      !isa<prim::LoadOp, arith::ConstantOp>(body.front()))
    return nullptr;
  return &body.front();
}

/// Inlines a trivial map into one load. A padded load takes only a view that
/// has no padding itself, as a load has a single fill value.
void inlineTrivial(prim::MapOp producer, prim::LoadOp load) {
  std::optional<Dims> iteration = iterationOf(producer, load);
  auto view = dyn_cast<prim::LoadOp>(trivialBodyOf(producer));
  bool padded = load.getNumConditions();
  if (!iteration || (padded && (!view || view.getNumConditions())))
    return;
  OpBuilder builder(load);
  Value element = prim::inlineBody(builder, producer, *iteration);
  if (padded) {
    auto inner = element.getDefiningOp<prim::LoadOp>();
    redirect(load, inner.getSource(), inner.getIndex());
    inner.erase();
    return;
  }
  load.replaceAllUsesWith(element);
  load.erase();
}

void inlineView(prim::MapOp view) {
  for (Operation *user : llvm::to_vector(view->getUsers()))
    if (auto load = dyn_cast<prim::LoadOp>(user))
      inlineTrivial(view, load);
  if (view->use_empty())
    view.erase();
}

/// Whether `load` runs at most once for each element of `producer`.
bool readsOnce(prim::MapOp producer, prim::LoadOp load) {
  Dim iterations = 1;
  for (Operation *op = load; (op = op->getParentOfType<prim::LoopsOp>());) {
    auto loops = cast<prim::LoopsOp>(op);
    iterations *= product(loops.getExtents());
    for (const Dim &index : loops.getLoopIndices())
      if (index != 0 && !load.getOffset().dependsOn(index))
        return false;
  }
  return isNonNegative(product(producer.getExtents()) - iterations);
}

/// Whether the consumer can be the epilogue of a producer that reduces, without
/// spoiling the producer's schedule.
bool canBeEpilogue(prim::MapOp producer, prim::LoopsOp consumer,
                   ArrayRef<Dim> iteration) {
  if (reductionOf(consumer) || prim::isOrdered(consumer) ||
      countDivisions(iteration) || llvm::any_of(iteration, readsData))
    return false;
  for (auto [extent, position] :
       llvm::reverse(llvm::zip_equal(producer.getExtents(), iteration)))
    if (extent != 1)
      return position.coefficientOf(innermostIndex(consumer)) == 1;
  return true;
}

/// The first load of `producer`, if all its users are equal loads in one block.
prim::LoadOp onlyLoadOf(prim::MapOp producer) {
  prim::LoadOp first;
  for (Operation *user : producer->getUsers()) {
    auto load = dyn_cast<prim::LoadOp>(user);
    if (!load || load.getNumConditions() ||
        (first && (load->getBlock() != first->getBlock() ||
                   load.getOffset() != first.getOffset())))
      return nullptr;
    if (!first || load->isBeforeInBlock(first))
      first = load;
  }
  return first;
}

/// Whether a failure of `producer` inside `consumer` could leave a variable
/// half updated.
bool couldTear(prim::MapOp producer, prim::LoopsOp consumer) {
  Value storage = exec::storageOf(consumer->getResult(0));
  while (auto reshape = storage.getDefiningOp<prim::ReshapeOp>())
    storage = exec::storageOf(reshape.getSource());
  auto read = storage.getDefiningOp<exec::ReadVariableOp>();
  return read && read.getLock() && canFail(producer);
}

/// For each stage, how many ops before it may change state.
using Epochs = DenseMap<Operation *, int64_t>;

Epochs numberEpochs(func::FuncOp function) {
  Epochs epochs;
  int64_t changes = 0;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (prim::isStage(op)) {
      epochs[op] = changes;
      return WalkResult::skip();
    }
    auto call = dyn_cast<exec::HostCallOp>(op);
    changes += isa<exec::WriteVariableOp>(op) || (call && !call.getPure());
    return WalkResult::advance();
  });
  return epochs;
}

/// Moves a map into its only consumer, unless that would repeat real work.
void inlineOnce(prim::MapOp producer, const Invariance &invariance,
                const Epochs &epochs) {
  prim::LoadOp load = onlyLoadOf(producer);
  if (!load)
    return;
  prim::LoopsOp consumer = prim::enclosingStage(load);
  std::optional<Dims> iteration = iterationOf(producer, load);
  if (!iteration || consumer->getBlock() != producer->getBlock() ||
      (invariance.contains(producer.getResult()) &&
       !invariance.contains(consumer)) ||
      countOps(producer) + countOps(consumer) > kMaxFusedOps ||
      couldTear(producer, consumer) ||
      producer->hasAttr(exec::kCpuAttr) != consumer->hasAttr(exec::kCpuAttr))
    return;
  // A producer that can fail must not move past a change of state, or the
  // change would happen in a run that should have stopped before it.
  if (epochs.lookup(producer) != epochs.lookup(consumer) && canFail(producer))
    return;

  bool reduces = reductionOf(producer);
  bool repeatable = !reduces && load.getType().isInteger() &&
                    load->getParentOp() == consumer &&
                    countOps(producer) <= kMaxRepeatedOps;
  if ((!repeatable && !readsOnce(producer, load)) ||
      (reduces && !canBeEpilogue(producer, consumer, *iteration)))
    return;

  OpBuilder builder(load);
  Value element = prim::inlineBody(builder, producer, *iteration);
  for (Operation *user : llvm::make_early_inc_range(producer->getUsers())) {
    user->getResult(0).replaceAllUsesWith(element);
    user->erase();
  }
}

struct FusePass : impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    llvm::for_each(getOperation().getOps<func::FuncOp>(), fuse);
  }
};

} // namespace

void replaceWithView(prim::MapOp stage, Value source,
                     function_ref<Dims(ArrayRef<Dim>)> locate) {
  ImplicitLocOpBuilder builder(stage.getLoc(), stage);
  auto view = prim::MapOp::create(builder, stage.getType(), stage.getExtents());
  prim::enterBody(builder, view);
  prim::YieldOp::create(
      builder,
      prim::LoadOp::create(builder, source, locate(view.getLoopIndices())));
  stage.replaceAllUsesWith(view.getResult());
  stage.erase();
  inlineView(view);
}

void fuse(func::FuncOp function) {
  llvm::for_each(loadsOf(function), bypassReshape);
  eraseDeadOps(function.getBody());

  Invariance invariance(function);
  Epochs epochs = numberEpochs(function);
  SmallVector<prim::MapOp> maps;
  function.walk([&](prim::MapOp map) { maps.push_back(map); });
  for (prim::MapOp map : llvm::reverse(maps)) {
    runtime::StopScope::poll();
    if (trivialBodyOf(map)) {
      inlineView(map);
      continue;
    }
    inlineOnce(map, invariance, epochs);
    if (!map->use_empty())
      trim(map);
    if (map->use_empty())
      map.erase();
  }

  IRRewriter rewriter(function.getContext());
  // Stage by stage, as comparing whole stages with each other is quadratic.
  function.walk([&](prim::LoopsOp stage) {
    if (DominanceInfo dominance; prim::isStage(stage))
      eliminateCommonSubExpressions(rewriter, dominance, stage);
  });
  eraseDeadOps(function.getBody());
}

} // namespace kiln::transforms
