// An array or a stack is a mutable local variable. This pass gives each one a
// tensor list for its value, and threads that through loops and branches. The
// ops are already in order, so the "flow" values mean nothing here.

#include "dialects/tf/Builders.h"
#include "dialects/tf/ShapeOps.h"
#include "dialects/tf/Simplify.h"
#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Tf/Arrays.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_PROMOTEARRAYSPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

class Promoter {
public:
  /// The value of each array that has one.
  using Lists = DenseMap<Array *, Value>;

  Promoter(Arrays &arrays, MLIRContext *context)
      : arrays(arrays),
        listType(UnrankedTensorType::get(tf::VariantType::get(context))) {}

  LogicalResult promote(Block &block, Lists &lists) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      for (Array *gradient : arrays.startedBy.lookup(&op)) {
        Value forward = valueOf(gradient->forward, lists, &op);
        OpBuilder builder(&op);
        lists[gradient] = tf::ZerosLikeOp::create(
            builder, op.getLoc(), TypeRange(listType), ValueRange(forward));
      }
      if (usesArray(&op))
        rewrite(&op, lists);
      else if (isa<tf::WhileRegionOp, tf::IfRegionOp, tf::CaseRegionOp>(op) &&
               failed(thread(&op, lists)))
        return failure();
    }
    return success();
  }

private:
  Value valueOf(Array *array, const Lists &lists, Operation *user) const {
    if (Value list = lists.lookup(array))
      return list;
    OpBuilder builder(user);
    return tf::createAbsent(builder, user->getLoc(), listType);
  }

  void rewrite(Operation *op, Lists &lists) {
    Array *array = arrays.byOp.at(op);
    lists[array] = replaceWithListOps(op, *array, valueOf(array, lists, op));
    if (Array *marks = arrays.marksOf(op))
      lists[marks] =
          markItems(op, *array, lists[array], valueOf(marks, lists, op));
    // The op's address still names its array, so it must not be reused yet.
    op->dropAllReferences();
    op->remove();
    removed.emplace_back(op);
  }

  SetVector<Array *> changedIn(Region &region) const {
    SetVector<Array *> changed;
    region.walk([&](Operation *op) {
      if (changesArray(op))
        changed.insert(arrays.byOp.at(op));
      if (Array *marks = arrays.marksOf(op))
        changed.insert(marks);
      changed.insert_range(arrays.startedBy.lookup(op));
    });
    return changed;
  }

  LogicalResult thread(Operation *op, Lists &lists) {
    auto loop = dyn_cast<tf::WhileRegionOp>(op);
    if (loop && !changedIn(loop.getCond()).empty())
      return tf::emitNodeError(op)
             << "a condition that changes an array is not supported";
    SetVector<Array *> changed;
    for (Region &region : op->getRegions())
      changed.set_union(changedIn(region));
    for (Region &region : op->getRegions()) {
      Lists inner = lists;
      if (loop)
        for (Array *array : changed)
          inner[array] = region.addArgument(listType, op->getLoc());
      if (failed(promote(region.front(), inner)))
        return failure();
      if (!loop || &region == &loop.getBody())
        for (Array *array : changed)
          tf::addYields(region, valueOf(array, inner, &region.front().back()));
    }
    if (changed.empty())
      return success();
    if (loop)
      for (Array *array : changed)
        loop.getInputMutable().append(valueOf(array, lists, op));
    arrays.startedBy.erase(op);
    for (auto [array, result] : llvm::zip(
             changed,
             tf::addResults(op, SmallVector<Type>(changed.size(), listType))))
      lists[array] = result;
    return success();
  }

  Arrays &arrays;
  Type listType;
  SmallVector<OwningOpRef<Operation *>> removed;
};

struct PromoteArraysPass : impl::PromoteArraysPassBase<PromoteArraysPass> {
  void runOnOperation() override {
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>()) {
      function.walk(upgradeArrayOp);
      Arrays arrays;
      if (failed(arrays.find(function)))
        return signalPassFailure();
      if (arrays.byOp.empty())
        continue;
      Promoter::Lists lists;
      if (failed(
              Promoter(arrays, &getContext()).promote(function.front(), lists)))
        return signalPassFailure();
      tf::forwardValues(function);
      tf::removeDeadCode(function);
    }
  }
};

} // namespace
} // namespace kiln::transforms
