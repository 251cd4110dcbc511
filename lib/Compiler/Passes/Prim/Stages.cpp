#include "lib/Compiler/Passes/Prim/Stages.h"

#include "dialects/exec/Exec.h"

using namespace mlir;

namespace kiln::transforms {

std::optional<int64_t> typicalValueOf(const Atom &symbol, Operation *op) {
  for (; op && symbol.isSymbol(); op = op->getParentOp())
    if (auto values = op->getAttrOfType<DenseI64ArrayAttr>(kTypicalAttr);
        values && symbol.id < values.size() && values[symbol.id] > 0)
      return values[symbol.id];
  return std::nullopt;
}

int64_t estimate(const Dim &dim, Operation *op) {
  constexpr int64_t kGuess = 96;
  return dim
      .substitute([&](const Atom &leaf) {
        return typicalValueOf(leaf, op).value_or(kGuess);
      })
      .constant();
}

size_t bandedLoopsOf(prim::LoopsOp stage) {
  auto count = stage->getAttrOfType<IntegerAttr>(kBandedAttr);
  return count ? count.getValue().getLimitedValue(stage.getExtents().size())
               : 0;
}

SmallVector<prim::LoadOp> loadsOf(Operation *op) {
  SmallVector<prim::LoadOp> loads;
  op->walk([&](prim::LoadOp load) { loads.push_back(load); });
  return loads;
}

prim::ReduceOp reductionOf(prim::LoopsOp stage) {
  auto reductions = stage.getBlock().getOps<prim::ReduceOp>();
  return reductions.empty() ? nullptr : *reductions.begin();
}

Value flagOf(prim::LoopsOp stage) {
  auto tests = stage.getBlock().getOps<prim::OnlyIfOp>();
  return tests.empty() ? nullptr : (*tests.begin()).getFlag();
}

Dims realLoopsOf(prim::LoopsOp loops) {
  Dims indices = loops.getLoopIndices();
  llvm::erase(indices, 0);
  return indices;
}

Dim innermostIndex(prim::LoopsOp loops) {
  Dims indices = realLoopsOf(loops);
  return indices.empty() ? 0 : indices.back();
}

bool variesWith(prim::LoadOp load, const Dim &index) {
  return llvm::any_of(load.getBoundExprs(), [&](const Dim &expr) {
    return expr.dependsOn(index) || readsData(expr);
  });
}

bool isContiguousIn(prim::LoadOp load, const Dim &index) {
  std::optional<Dim> stride = load.getOffset().coefficientOf(index);
  return stride == 0 || stride == 1;
}

bool readsData(const Dim &expr) {
  return expr.anyLeaf([](const Atom &leaf) {
    return !leaf.isSymbol() && !isa<BlockArgument>(prim::valueOf(leaf));
  });
}

int64_t countDivisions(ArrayRef<Dim> exprs) {
  int64_t count = 0;
  for (const Dim &expr : exprs)
    for (const Term &term : expr.terms())
      count += llvm::count_if(term.factors, [](const auto &atom) {
        return (atom->kind == Atom::FloorDiv || atom->kind == Atom::Mod) &&
               atom->lhs.anyLeaf(std::not_fn(&Atom::isSymbol));
      });
  return count;
}

prim::LoadOp copiedBy(prim::LoopsOp stage) {
  Block &body = stage.getBlock();
  auto load = body.back().getOperand(0).getDefiningOp<prim::LoadOp>();
  return load && llvm::hasNItems(body, 2) && !load.getNumConditions() &&
                 !prim::isOrdered(stage)
             ? load
             : nullptr;
}

bool reducesAlongMemory(prim::LoopsOp stage) {
  prim::ReduceOp reduction = reductionOf(stage);
  if (!reduction)
    return false;
  auto allContiguousIn = [loads = loadsOf(reduction)](const Dim &index) {
    return index != 0 && llvm::all_of(loads, [&](prim::LoadOp load) {
             return isContiguousIn(load, index);
           });
  };
  return allContiguousIn(innermostIndex(reduction)) &&
         !allContiguousIn(innermostIndex(stage));
}

bool canFail(Operation *op) {
  return op->walk([](prim::CheckOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

Dims symbolsSetWithin(Operation *op) {
  Dims symbols;
  op->walk([&](Operation *each) { symbols.append(exec::symbolsSetBy(each)); });
  llvm::erase_if(symbols, [](const Dim &dim) {
    return !dim.asAtom() || !dim.asAtom()->isSymbol();
  });
  return symbols;
}

int64_t countOps(Operation *op) {
  int64_t count = -1;
  op->walk([&](Operation *) { ++count; });
  return count;
}

void rewriteExprs(Operation *op, function_ref<Dim(const Dim &)> rewrite) {
  op->walk([&](prim::IndexedOp indexed) {
    indexed.setBoundExprs(
        llvm::map_to_vector<4>(indexed.getBoundExprs(), rewrite));
  });
}

Dim substitute(const Dim &expr, ArrayRef<Dim> from, ArrayRef<Dim> to) {
  return expr.substitute([&](const Atom &leaf) -> std::optional<Dim> {
    const auto *found = llvm::find(from, leaf.toDim());
    return found == from.end() ? std::nullopt
                               : std::optional(to[found - from.begin()]);
  });
}

prim::LoadOp redirect(prim::LoadOp load, Value source, ArrayRef<Dim> index) {
  OpBuilder builder(load);
  auto replacement =
      prim::LoadOp::create(builder, load.getLoc(), source, index,
                           load.getConditions(), load.getFillAttr());
  load->replaceAllUsesWith(replacement);
  load.erase();
  return replacement;
}

void eraseDeadOps(Region &region) {
  for (Block &block : region) {
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
      if (isOpTriviallyDead(&op))
        op.erase();
      else
        llvm::for_each(op.getRegions(), eraseDeadOps);
    }
  }
}

} // namespace kiln::transforms
