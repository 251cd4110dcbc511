#include "lib/Compiler/Export/Outlining.h"

#include "dialects/tf/ControlFlowOps.h"
#include "kiln/Error.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace kiln::compiler {
namespace {

/// Moves `region` into a function that also takes `captured`. A loop's body
/// hands those on.
FlatSymbolRefAttr outline(Region &region, StringRef name, ValueRange captured,
                          SymbolTable &symbols, bool handsOn = false) {
  Block &block = region.front();
  Operation *yield = block.getTerminator();
  for (Value value : captured) {
    Value argument = block.addArgument(value.getType(), value.getLoc());
    replaceAllUsesInRegionWith(value, argument, region);
    if (handsOn)
      yield->insertOperands(yield->getNumOperands(), argument);
  }
  OpBuilder builder(yield);
  func::ReturnOp::create(builder, yield->getLoc(), yield->getOperands());
  auto function =
      func::FuncOp::create(region.getLoc(), name,
                           builder.getFunctionType(block.getArgumentTypes(),
                                                   yield->getOperandTypes()));
  yield->erase();
  function.setPrivate();
  function.getBody().takeBody(region);
  return FlatSymbolRefAttr::get(symbols.insert(function));
}

void outlineOp(Operation *op, SymbolTable &symbols) {
  SetVector<Value> above;
  getUsedValuesDefinedAbove(op->getRegions(), above);
  op->walk([&](Operation *inner) {
    if (tf::is(inner, tf::Fact::TakesReference))
      throw Error(Code::Unimplemented,
                  tf::errorPrefix(inner) +
                      "a function cannot take a reference variable; run "
                      "tf-opt --tf-resolve-variables first");
  });
  ValueRange captured = above.getArrayRef();
  SmallVector<Value> operands(op->getOperands());
  llvm::append_range(operands, captured);
  SmallVector<Type> types(op->getResultTypes());
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Operation *call = nullptr;
  if (auto loop = dyn_cast<tf::WhileRegionOp>(op)) {
    llvm::append_range(types, captured.getTypes());
    auto made = tf::WhileOp::create(builder, types, operands);
    made.setCondAttr(outline(loop.getCond(), "cond", captured, symbols));
    made.setBodyAttr(
        outline(loop.getBody(), "body", captured, symbols, /*handsOn=*/true));
    call = made;
  } else if (auto choice = dyn_cast<tf::IfRegionOp>(op)) {
    auto made = tf::IfOp::create(builder, types, operands);
    made.setThenBranchAttr(
        outline(choice.getThenBranch(), "then_branch", captured, symbols));
    made.setElseBranchAttr(
        outline(choice.getElseBranch(), "else_branch", captured, symbols));
    call = made;
  } else {
    auto made = tf::CaseOp::create(builder, types, operands);
    SmallVector<Attribute> branches;
    for (Region &region : op->getRegions())
      branches.push_back(outline(region, "branch", captured, symbols));
    made.setBranchesAttr(builder.getArrayAttr(branches));
    call = made;
  }
  op->replaceAllUsesWith(call->getResults().take_front(op->getNumResults()));
  op->erase();
}

} // namespace

void outlineRegions(ModuleOp module) {
  SymbolTable symbols(module);
  // Inner ops come first, so a function never holds a region.
  SmallVector<Operation *> ops;
  for (auto function : module.getOps<func::FuncOp>())
    function.walk([&](Operation *op) {
      if (isa<tf::WhileRegionOp, tf::IfRegionOp, tf::CaseRegionOp>(op))
        ops.push_back(op);
    });
  for (Operation *op : ops)
    outlineOp(op, symbols);
}

} // namespace kiln::compiler
