#include "dialects/exec/Exec.h"
#include "lib/Compiler/Lowering/Redundancy.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// The ops outside stages, each before those inside it.
SmallVector<Operation *> hostOps(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return prim::isStage(op) ? WalkResult::skip() : WalkResult::advance();
  });
  return ops;
}

/// Whether `op` does nothing but give its results and set its symbols.
bool isRemovable(Operation *op) {
  if (auto read = dyn_cast<exec::ReadVariableOp>(op))
    return read.getInvariant();
  if (auto call = dyn_cast<exec::HostCallOp>(op))
    return call.getPure();
  return isa<prim::PrimDialect>(op->getDialect()) ||
         isa<exec::ReadDimsOp, exec::SetDimsOp, exec::IsZeroOp>(op);
}

class NeededOps {
public:
  explicit NeededOps(ArrayRef<Operation *> ops) {
    for (Operation *op : ops) {
      for (const Dim &dim : exec::symbolsSetBy(op))
        if (const Atom *symbol = dim.asAtom())
          setters[symbol->id].push_back(op);
      if (!isRemovable(op))
        needed.insert(op);
    }

    for (size_t i = 0; i < needed.size(); ++i)
      addInputsOf(needed[i]);
  }

  bool contains(Operation *op) const { return needed.contains(op); }

private:
  void addInputsOf(Operation *op) {
    // Loops and branches are always needed, and so are their terminators.
    auto addProducers = [&](Operation *user) {
      for (Value operand : user->getOperands())
        if (isa<TensorType>(operand.getType()) || user == op)
          if (Operation *producer = operand.getDefiningOp())
            needed.insert(producer);
    };
    if (prim::isStage(op))
      op->walk(addProducers);
    else
      addProducers(op);
    if (isa<RegionBranchOpInterface>(op))
      return;
    auto addSetters = [&](const Atom &symbol) {
      needed.insert_range(std::exchange(setters[symbol.id], {}));
    };
    prim::forEachSymbol(op, addSetters);
    for (NamedAttribute attribute : op->getAttrDictionary())
      if (auto dims = dyn_cast<prim::DimsAttr>(attribute.getValue()))
        for (const Dim &dim : dims.getValue())
          dim.forEachLeaf(addSetters);
  }

  SetVector<Operation *> needed;
  /// For each symbol not yet known to be needed, the ops that set it.
  DenseMap<int64_t, SmallVector<Operation *, 1>> setters;
};

} // namespace

void removeUnusedOps(func::FuncOp function) {
  SmallVector<Operation *> ops = hostOps(function);
  NeededOps needed(ops);
  for (Operation *op : llvm::reverse(ops))
    if (!needed.contains(op))
      op->erase();
}

} // namespace kiln::lowering
