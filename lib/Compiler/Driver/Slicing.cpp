#include "lib/Compiler/Driver/Slicing.h"

#include "dialects/tf/CoreOps.h"
#include "dialects/tf/VariableOps.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Lowering/EntryAttributes.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace kiln::compiler {
namespace {

/// Whether each piece that needs the op can have one of its own.
bool isRepeatable(Operation *op) {
  return op && !op->getNumOperands() && !op->getNumRegions() &&
         (isMemoryEffectFree(op) || isa<tf::VarHandleOp>(op));
}

} // namespace

Slicer::Slicer(func::FuncOp function) : function(function) {
  llvm::append_range(ops, llvm::make_pointer_range(function.front()));
}

/// In the order of their first use, which is the same from either side.
SmallVector<Value> Slicer::crossing(size_t position) const {
  SetVector<Value> values;
  auto note = [&](Value value) {
    Operation *source = value.getDefiningOp();
    if (!isRepeatable(source) &&
        (!source || source->isBeforeInBlock(ops[position])))
      values.insert(value);
  };
  for (Operation *op : ArrayRef(ops).drop_front(position)) {
    llvm::for_each(op->getOperands(), note);
    visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
      if (use->get().getParentBlock() == op->getBlock())
        note(use->get());
    });
  }
  return values.takeVector();
}

std::optional<size_t> Slicer::requestedCut() const {
  for (size_t position = begin + 1; position < ops.size(); ++position)
    if (ops[position] && ops[position]->hasAttr(lowering::kNeedsCutAttr) &&
        llvm::all_of(crossing(position), [](Value value) {
          return tf::dtypeOf(value.getType()).has_value();
        }))
      return position;
  return std::nullopt;
}

void Slicer::dropBefore(size_t position) {
  Block &body = function.front();
  unsigned numOld = body.getNumArguments();
  for (Value value : crossing(position))
    value.replaceAllUsesWith(body.addArgument(value.getType(), value.getLoc()));
  for (Operation *&op :
       llvm::reverse(MutableArrayRef(ops).take_front(position)))
    if (op->use_empty())
      std::exchange(op, nullptr)->erase();
  body.eraseArguments(0, numOld);
  function.removeArgAttrsAttr();
  import::updateType(function);
  begin = position;
}

void Slicer::dropFrom(size_t position) {
  ops.back()->setOperands(crossing(position));
  for (Operation *&op :
       llvm::reverse(MutableArrayRef(ops).drop_front(position).drop_back()))
    std::exchange(op, nullptr)->erase();
  ops.erase(ops.begin() + position, ops.end() - 1);
  function.removeResAttrsAttr();
  import::updateType(function);
}

} // namespace kiln::compiler
