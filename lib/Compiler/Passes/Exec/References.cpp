// Each buffer value owns one reference, except the function's arguments and
// constants, whose references are not counted. Some uses, such as `scf.yield`,
// consume a reference. If the last use does, it gets the value's own; any other
// gets a retain. Otherwise a release follows the last use.

#include "lib/Compiler/Passes/Exec/Buffers.h"

using namespace mlir;

namespace kiln::transforms {
namespace {

bool takesReference(OpOperand &use) {
  return isa<exec::MakeUniqueOp, exec::ReserveOp, scf::WhileOp, scf::YieldOp,
             scf::ConditionOp>(use.getOwner());
}

void manage(Value buffer) {
  Operation *last = lastUseOf(buffer);
  bool usedInside = llvm::any_of(buffer.getUsers(), [&](Operation *user) {
    return last->isProperAncestor(user);
  });
  auto takers = llvm::make_filter_range(buffer.getUses(), takesReference);
  ImplicitLocOpBuilder builder(buffer.getLoc(), buffer.getContext());
  bool inherited = false;
  for (Operation *taker :
       llvm::map_to_vector(takers, std::mem_fn(&OpOperand::getOwner))) {
    if (taker == last && !usedInside && !std::exchange(inherited, true))
      continue;
    builder.setInsertionPoint(taker);
    exec::RetainOp::create(builder, buffer);
  }
  if (inherited)
    return;
  if (last)
    builder.setInsertionPointAfter(last);
  else
    builder.setInsertionPointAfterValue(buffer);
  exec::ReleaseOp::create(builder, buffer);
}

} // namespace

void countReferences(func::FuncOp function) {
  SmallVector<Value> owners;
  function.getBody().walk([&](Operation *op) {
    if (!isa<exec::ConstantOp>(op))
      llvm::append_range(owners, op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(owners, region.getArguments());
  });
  for (Value value : owners)
    if (isa<exec::BufferType>(value.getType()))
      manage(value);
}

} // namespace kiln::transforms
