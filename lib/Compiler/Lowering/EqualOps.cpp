#include "dialects/prim/Prim.h"
#include "lib/Compiler/Lowering/Redundancy.h"

#include "mlir/IR/Iterators.h"
#include "llvm/ADT/ScopedHashTable.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// Compares ops by what they compute, regions included.
struct Computation : llvm::DenseMapInfo<Operation *> {
  static unsigned getHashValue(const Operation *key) {
    auto *op = const_cast<Operation *>(key);
    auto hashOperand = [&](Value value) {
      return op->isAncestor(value.getParentBlock()->getParentOp())
                 ? llvm::hash_code(0)
                 : hash_value(value);
    };
    llvm::hash_code hash(0);
    op->walk([&](Operation *nested) {
      hash = llvm::hash_combine(
          hash, OperationEquivalence::computeHash(
                    nested, hashOperand, OperationEquivalence::ignoreHashValue,
                    OperationEquivalence::IgnoreLocations));
    });
    return hash;
  }

  static bool isEqual(const Operation *a, const Operation *b) {
    auto isMarker = [](const Operation *op) {
      return op == getEmptyKey() || op == getTombstoneKey();
    };
    if (a == b || isMarker(a) || isMarker(b))
      return a == b;
    return OperationEquivalence::isEquivalentTo(
        const_cast<Operation *>(a), const_cast<Operation *>(b),
        OperationEquivalence::IgnoreLocations);
  }
};

using KnownOps = llvm::ScopedHashTable<Operation *, Operation *, Computation>;

void eraseDeadScalars(Operation *stage) {
  stage->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != stage && isOpTriviallyDead(op))
      op->erase();
  });
}

void mergeInBlock(Block &block, KnownOps &known) {
  KnownOps::ScopeTy scope(known);
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    if (prim::isStage(&op))
      eraseDeadScalars(&op);
    for (Region &region : op.getRegions())
      mergeInBlock(region.front(), known);
    // The lowering sets a symbol again only where the block that uses it ends.
    if (!op.hasTrait<prim::ReadsSymbols>() &&
        (isa<RegionBranchOpInterface>(op) || !isMemoryEffectFree(&op)))
      continue;
    if (Operation *earlier = known.lookup(&op)) {
      op.replaceAllUsesWith(earlier);
      op.erase();
    } else {
      known.insert(&op, &op);
    }
  }
}

} // namespace

void mergeEqualOps(func::FuncOp function) {
  KnownOps known;
  mergeInBlock(function.front(), known);
}

} // namespace kiln::lowering
