#include "lib/Compiler/Codegen/Host/HostTables.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kiln::codegen {

HostTables::HostTables(ModuleOp module) {
  auto collect = [&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case([&](exec::LaunchOp) { launches.insert(op); })
        .Case([&](exec::HostCallOp) { hostCalls.insert(op); })
        .Case([&](exec::ConstantOp each) { constants.insert(each.getValue()); })
        .Case<exec::ReadVariableOp, exec::WriteVariableOp>(
            [&](auto access) { variables.insert(access.getVariableAttr()); });
  };
  if (Operation *prepare = module.lookupSymbol(exec::kPrepareFunction))
    prepare->walk(collect);
  preparedVariables = variables.size();
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    function.walk(collect);
}

} // namespace kiln::codegen
