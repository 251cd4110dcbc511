#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Prim/Invariance.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "runtime/StopScope.h"

#include "mlir/IR/IRMapping.h"

#include <unordered_map>

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_HOISTINVARIANTSPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

/// The op that gives an invariant tensor its memory.
Operation *originOf(Value tensor) {
  while (isa<prim::ReshapeOp, prim::BitcastOp>(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor.getDefiningOp();
}

/// Whether an invariant tensor costs anything to produce, unlike a constant or
/// a reshape of one, and so is worth returning from @prepare.
bool isComputed(Value tensor) {
  return !isa<prim::ConstantOp, prim::EmptyOp>(originOf(tensor));
}

/// Such a tensor is for one scatter to fill, so it is neither shared nor moved.
bool isBlank(Operation *op) {
  return isa<prim::EmptyOp>(originOf(op->getResult(0)));
}

/// Whether something that varies from run to run uses the tensor.
bool isNeededByRun(Value tensor, const Invariance &invariance) {
  return llvm::any_of(tensor.getUsers(), [&](Operation *user) {
    prim::LoopsOp stage = prim::enclosingStage(user);
    return !invariance.contains(stage ? stage.getOperation() : user);
  });
}

/// Gives the users of each of `ops` the first op that equals it, and returns
/// the ops that were first. Their order must be one in which they could run.
/// Each use of a weight packs it, and this leaves one copy.
SmallVector<Operation *> mergeEqual(ArrayRef<Operation *> ops) {
  SmallVector<Operation *> distinct;
  std::unordered_map<size_t, SmallVector<Operation *, 1>> seen;
  for (Operation *op : ops) {
    runtime::StopScope::poll();
    llvm::hash_code hash = OperationEquivalence::computeHash(
        op, OperationEquivalence::directHashValue,
        OperationEquivalence::ignoreHashValue,
        OperationEquivalence::IgnoreLocations);
    op->walk([&](Operation *inner) {
      hash =
          llvm::hash_combine(hash, inner->getName(), inner->hashProperties());
      if (auto load = dyn_cast<prim::LoadOp>(inner))
        hash = llvm::hash_combine(hash, load.getSource());
    });
    SmallVector<Operation *, 1> &alike = seen[hash];
    auto *equal = llvm::find_if(alike, [&](Operation *other) {
      return OperationEquivalence::isEquivalentTo(
          op, other, OperationEquivalence::IgnoreLocations);
    });
    if (equal == alike.end()) {
      distinct.push_back(op);
      if (!isBlank(op))
        alike.push_back(op);
      continue;
    }
    op->replaceAllUsesWith(*equal);
    op->erase();
  }
  return distinct;
}

void hoist(func::FuncOp main) {
  Invariance invariance(main);
  SmallVector<Operation *> invariants;
  bool computesAny = false;
  main.walk([&](Operation *op) {
    if (!invariance.contains(op))
      return;
    invariants.push_back(op);
    computesAny |= isComputed(op->getResult(0)) &&
                   isNeededByRun(op->getResult(0), invariance);
  });
  if (!computesAny)
    return;
  invariants = mergeEqual(invariants);
  SmallVector<Value> results;
  for (Operation *op : invariants)
    if (Value tensor = op->getResult(0);
        isComputed(tensor) && isNeededByRun(tensor, invariance))
      results.push_back(tensor);

  ImplicitLocOpBuilder builder(main.getLoc(), main);
  auto prepare = func::FuncOp::create(
      builder, exec::kPrepareFunction,
      builder.getFunctionType({}, ValueRange(results).getTypes()));
  builder.setInsertionPointToStart(prepare.addEntryBlock());
  IRMapping copies;
  for (Operation *op : invariants)
    builder.clone(*op, copies);
  func::ReturnOp::create(builder, llvm::map_to_vector(results, [&](Value each) {
                           return copies.lookup(each);
                         }));
  eraseDeadOps(prepare.getBody());

  Block &body = main.front();
  for (Value result : results)
    result.replaceAllUsesWith(
        body.addArgument(result.getType(), result.getLoc()));
  main.setType(
      builder.getFunctionType(body.getArgumentTypes(), main.getResultTypes()));
  // What is left are constants, which may have been merged across regions.
  for (Operation *op : llvm::reverse(invariants))
    if (op->use_empty())
      op->erase();
    else if (!isBlank(op))
      op->moveBefore(&body.front());
}

struct HoistInvariantsPass
    : impl::HoistInvariantsPassBase<HoistInvariantsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto main = module.lookupSymbol<func::FuncOp>(exec::kMainFunction);
    if (main && !main.isExternal() &&
        !module.lookupSymbol(exec::kPrepareFunction))
      hoist(main);
  }
};

} // namespace
} // namespace kiln::transforms
