#include "lib/Compiler/Passes/Exec/Selects.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kiln::transforms {

void turnSelectsIntoBranches(func::FuncOp function) {
  function.walk([](arith::SelectOp select) {
    if (!isa<TensorType>(select.getType()))
      return;
    auto yielding = [](Value value) {
      return [value](OpBuilder &builder, Location location) {
        scf::YieldOp::create(builder, location, value);
      };
    };
    OpBuilder builder(select);
    select->replaceAllUsesWith(scf::IfOp::create(
        builder, select.getLoc(), select.getCondition(),
        yielding(select.getTrueValue()), yielding(select.getFalseValue())));
    select.erase();
  });
}

} // namespace kiln::transforms
