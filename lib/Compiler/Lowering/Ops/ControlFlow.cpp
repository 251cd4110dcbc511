// Loops and branches become scf ops in the host program.

#include "dialects/tf/ControlFlowOps.h"
#include "lib/Compiler/Lowering/Joins.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/ShapeFolding.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

using Values = std::vector<Lowered>;

/// A place in the lowered program to go back to.
class Checkpoint {
public:
  Checkpoint(TensorBuilder &b, MutableArrayRef<Region> regions)
      : b(b), regions(regions), block(b.builder.getInsertionBlock()),
        last(block->empty() ? nullptr : &block->back()) {}

  /// Erases all that has been lowered since, which came from `regions`.
  void restore() const {
    for (Region &region : regions)
      b.forget(region);
    while (!block->empty() && &block->back() != last)
      block->back().erase();
    b.builder.setInsertionPointToEnd(block);
    b.builder.setLoc(regions.front().getLoc());
  }

private:
  TensorBuilder &b;
  MutableArrayRef<Region> regions;
  Block *block;
  Operation *last;
};

/// Lowers a region that might never run. If it is invalid for these shapes,
/// that is an error only in the runs that reach it, so its message is returned.
std::optional<std::string> findFault(function_ref<void()> lower) {
  try {
    lower();
    return std::nullopt;
  } catch (const LoweringError &error) {
    if (error.code != Code::InvalidArgument)
      throw;
    return error.text();
  }
}

/// Non-zero if TensorFlow takes `condition` as true: a scalar must not be
/// zero, and any other tensor must not be empty.
Dim truthOf(TensorBuilder &b, const Lowered &condition) {
  const auto *tensor = std::get_if<Tensor>(&condition);
  if (!tensor)
    b.fail("the condition is not a tensor");
  if (tensor->rank())
    return tensor->size();
  return b.dim(b.cast(*tensor, b.builder.getI1Type()), "the condition");
}

Value isZero(TensorBuilder &b, const Dim &dim) {
  return exec::IsZeroOp::create(b.builder, ArrayRef(dim));
}

Dim lowerCondition(TensorBuilder &b, tf::WhileRegionOp op,
                   ArrayRef<Lowered> carried) {
  return isNonZero(
      truthOf(b, b.lowerBlock(op.getCond().front(), carried).front()));
}

/// Starts a block whose arguments are the joined values.
Values enter(TensorBuilder &b, Region &region, const Joins &joins) {
  SmallVector<Type> types = joins.types();
  SmallVector<Location> locations(types.size(), region.getLoc());
  return joins.receive(
      b.builder.createBlock(&region, {}, types, locations)->getArguments());
}

Values lowerWhile(TensorBuilder &b, tf::WhileRegionOp op) {
  Values initial = b.getAny(op.getInput()), next;
  Joins joins(b, initial, b.symbols.count());
  Checkpoint start(b, op->getRegions());
  scf::WhileOp loop;
  // Each round assumes the shapes found so far, until the body keeps them.
  do {
    start.restore();
    loop = scf::WhileOp::create(b.builder, joins.types(), joins.pass(initial));
    Values carried = enter(b, loop.getAfter(), joins);
    if (auto fault = findFault(
            [&] { next = b.lowerBlock(op.getBody().front(), carried); })) {
      start.restore();
      b.require(-lowerCondition(b, op, initial), *fault);
      return initial;
    }
  } while (joins.include(next));
  scf::YieldOp::create(b.builder, joins.pass(next));

  Dim goesOn = lowerCondition(b, op, enter(b, loop.getBefore(), joins));
  scf::ConditionOp::create(b.builder, isZero(b, goesOn - 1),
                           loop.getBeforeArguments());
  b.builder.setInsertionPointAfter(loop);
  return joins.receive(loop.getResults());
}

/// What one side of a branch computes where the other side is absent may as
/// well be computed for both. Doing so keeps known elements known.
std::optional<Dims> knownOnOneSide(const Lowered &value, const Lowered &other,
                                   int64_t numOuterSymbols) {
  const auto *tensor = std::get_if<Tensor>(&value);
  if (!tensor || !std::holds_alternative<Absent>(other))
    return std::nullopt;
  std::optional<Dims> elements = knownElements(tensor->value());
  auto isInner = [&](const Atom &symbol) {
    return symbol.id >= numOuterSymbols;
  };
  if (elements &&
      llvm::any_of(*elements, [&](const Dim &x) { return x.anyLeaf(isInner); }))
    return std::nullopt;
  return elements;
}

/// Ends the blocks of `draft`, and replaces it with an op that has results,
/// whose types were unknown until both sides had been lowered.
Values finishBranches(TensorBuilder &b, scf::IfOp draft, Values first,
                      const Values &other, int64_t numOuterSymbols) {
  b.builder.setInsertionPoint(draft);
  SmallVector<std::pair<size_t, Tensor>> known;
  for (auto [i, value] : llvm::enumerate(first)) {
    if (std::optional<Dims> elements =
            knownOnOneSide(value, other[i], numOuterSymbols)) {
      Tensor tensor = std::get<Tensor>(std::exchange(value, Absent()));
      known.emplace_back(i,
                         b.fromDims(*elements, tensor.shape(), tensor.dtype()));
    }
  }
  Joins joins(b, first, numOuterSymbols);
  joins.include(other);
  b.builder.setInsertionPointToEnd(draft.thenBlock());
  scf::YieldOp::create(b.builder, joins.pass(first));
  b.builder.setInsertionPointToEnd(draft.elseBlock());
  scf::YieldOp::create(b.builder, joins.pass(other));

  b.builder.setInsertionPointAfter(draft);
  auto branch =
      scf::IfOp::create(b.builder, joins.types(), draft.getCondition(),
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  branch.getThenRegion().takeBody(draft.getThenRegion());
  branch.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  Values results = joins.receive(branch.getResults());
  for (const auto &[i, tensor] : known)
    results[i] = tensor;
  return results;
}

/// Runs the region at `index`, or the last if there is none there.
Values lowerBranches(TensorBuilder &b, MutableArrayRef<Region> branches,
                     const Dim &index) {
  if (index.isConstant() || branches.size() == 1) {
    size_t chosen = std::min<size_t>(index.constant(), branches.size() - 1);
    return b.lowerBlock(branches[chosen].front(), {});
  }
  auto lowerFirst = [&] { return b.lowerBlock(branches.front().front(), {}); };
  auto lowerOther = [&] {
    return lowerBranches(b, branches.drop_front(), index - 1);
  };
  Checkpoint start(b, branches);
  int64_t numOuterSymbols = b.symbols.count();
  auto draft = scf::IfOp::create(b.builder, TypeRange(), isZero(b, index),
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  Values first, other;
  b.builder.setInsertionPointToEnd(draft.thenBlock());
  if (auto fault = findFault([&] { first = lowerFirst(); })) {
    start.restore();
    b.require(isNonZero(index) - 1, *fault);
    return lowerOther();
  }
  b.builder.setInsertionPointToEnd(draft.elseBlock());
  if (auto fault = findFault([&] { other = lowerOther(); })) {
    start.restore();
    b.require(-isNonZero(index), *fault);
    return lowerFirst();
  }
  return finishBranches(b, draft, first, other, numOuterSymbols);
}

} // namespace

void addControlFlowLowerings(Lowerings &lowerings) {
  lowerings.add<tf::WhileRegionOp>(lowerWhile);
  lowerings.add<tf::IfRegionOp>([](TensorBuilder &b, tf::IfRegionOp op) {
    return lowerBranches(b, op->getRegions(),
                         1 - isNonZero(truthOf(b, b.getAny(op.getCond()))));
  });
  lowerings.add<tf::CaseRegionOp>([](TensorBuilder &b, tf::CaseRegionOp op) {
    return lowerBranches(b, op->getRegions(),
                         b.dim(b.get(op.getBranchIndex()), "the index"));
  });
}

} // namespace kiln::lowering
