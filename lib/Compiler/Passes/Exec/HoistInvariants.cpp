#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Prim/Invariance.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_HOISTINVARIANTSPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

/// Whether an invariant tensor costs anything to produce, unlike a constant or
/// a reshape of one, and so is worth returning from @prepare.
bool isComputed(Value tensor) {
  while (auto reshape = tensor.getDefiningOp<prim::ReshapeOp>())
    tensor = reshape.getSource();
  return isa<prim::MapOp, prim::ScatterOp, exec::ReadVariableOp,
             exec::TransferOp>(tensor.getDefiningOp());
}

/// Whether something that varies from run to run uses the tensor.
bool isNeededByRun(Value tensor, const Invariance &invariance) {
  return llvm::any_of(tensor.getUsers(), [&](Operation *user) {
    prim::LoopsOp stage = prim::enclosingStage(user);
    return !invariance.contains(stage ? stage.getOperation() : user);
  });
}

void hoist(func::FuncOp main) {
  Invariance invariance(main);
  SmallVector<Operation *> invariants;
  SmallVector<Value> results;
  main.walk([&](Operation *op) {
    if (!invariance.contains(op))
      return;
    invariants.push_back(op);
    if (Value tensor = op->getResult(0);
        isComputed(tensor) && isNeededByRun(tensor, invariance))
      results.push_back(tensor);
  });
  if (results.empty())
    return;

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
  for (Operation *op : llvm::reverse(invariants))
    if (op->use_empty())
      op->erase();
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
