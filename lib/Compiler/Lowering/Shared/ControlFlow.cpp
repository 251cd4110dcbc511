#include "lib/Compiler/Lowering/Shared/ControlFlow.h"

#include "lib/Compiler/Lowering/Joins.h"
#include "lib/Compiler/Lowering/ShapeFolding.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// A place in the lowered program to go back to.
class Checkpoint {
public:
  explicit Checkpoint(TensorBuilder &b)
      : b(b), moment(b.moment()), location(b.builder.getLoc()),
        block(b.builder.getInsertionBlock()),
        last(block->empty() ? nullptr : &block->back()) {}

  /// Erases all that has been lowered since.
  void restore() const {
    b.undo(moment);
    while (!block->empty() && &block->back() != last)
      block->back().erase();
    b.builder.setInsertionPointToEnd(block);
    b.builder.setLoc(location);
  }

private:
  TensorBuilder &b;
  size_t moment;
  Location location;
  Block *block;
  Operation *last;
};

/// Lowers what might never run, and returns the message if it is invalid.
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

Value isZero(TensorBuilder &b, const Dim &dim) {
  return exec::IsZeroOp::create(b.builder, ArrayRef(dim));
}

/// Starts a block whose arguments are the joined values.
Values enter(TensorBuilder &b, Region &region, const Joins &joins) {
  SmallVector<Type> types = joins.types();
  SmallVector<Location> locations(types.size(), region.getLoc());
  return joins.receive(
      b.builder.createBlock(&region, {}, types, locations)->getArguments());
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

/// `lowerChoice` among the branches from `begin` to `end`.
Values choose(TensorBuilder &b, size_t begin, size_t end, const Dim &index,
              function_ref<Values(size_t)> branch) {
  if (index.isConstant() || end - begin == 1)
    return branch(begin + std::min<size_t>(index.constant(), end - begin - 1));
  auto lowerOther = [&] {
    return choose(b, begin + 1, end, index - 1, branch);
  };
  Checkpoint start(b);
  int64_t numOuterSymbols = b.symbols.count();
  auto draft = scf::IfOp::create(b.builder, TypeRange(), isZero(b, index),
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  Values first, other;
  b.builder.setInsertionPointToEnd(draft.thenBlock());
  if (auto fault = findFault([&] { first = branch(begin); })) {
    start.restore();
    b.require(isNonZero(index) - 1, *fault);
    return lowerOther();
  }
  b.builder.setInsertionPointToEnd(draft.elseBlock());
  Checkpoint between(b);
  if (auto fault = findFault([&] { other = lowerOther(); })) {
    between.restore();
    Block *outside = draft->getBlock();
    b.builder.setInsertionPointToEnd(outside);
    b.require(-isNonZero(index), *fault);
    outside->getOperations().splice(outside->end(),
                                    draft.thenBlock()->getOperations());
    draft.erase();
    return first;
  }
  return finishBranches(b, draft, first, other, numOuterSymbols);
}

} // namespace

Values lowerLoop(TensorBuilder &b, const Values &initial,
                 function_ref<Dim(const Values &)> goesOn,
                 function_ref<Values(const Values &)> body) {
  Values next;
  Joins joins(b, initial, b.symbols.count());
  Checkpoint start(b);
  scf::WhileOp loop;
  // Each round assumes the shapes found so far, until the body keeps them.
  while (true) {
    loop = scf::WhileOp::create(b.builder, joins.types(), joins.pass(initial));
    Values carried = enter(b, loop.getAfter(), joins);
    if (auto fault = findFault([&] { next = body(carried); })) {
      start.restore();
      b.require(-goesOn(initial), *fault);
      return initial;
    }
    if (!joins.include(next))
      break;
    // A value that has turned out to vary in rank is now filed by its rank.
    joins.include(initial);
    start.restore();
  }
  scf::YieldOp::create(b.builder, joins.pass(next));

  Dim holds = goesOn(enter(b, loop.getBefore(), joins));
  scf::ConditionOp::create(b.builder, isZero(b, holds - 1),
                           loop.getBeforeArguments());
  b.builder.setInsertionPointAfter(loop);
  return joins.receive(loop.getResults());
}

Values lowerChoice(TensorBuilder &b, size_t count, const Dim &index,
                   function_ref<Values(size_t)> branch) {
  return choose(b, 0, count, index, branch);
}

Values forEachRank(TensorBuilder &b, const Compound &any,
                   function_ref<Values(const Lowered &, bool)> branch) {
  SmallVector<const Lowered *> parts;
  Dim index;
  for (int64_t rank = std::ssize(any.parts); rank-- > 0;) {
    if (std::holds_alternative<Absent>(any.parts[rank]))
      continue;
    index += std::ssize(parts) * (1 - isNonZero(any.size - rank));
    parts.push_back(&any.parts[rank]);
  }
  return lowerChoice(b, parts.size(), index, [&](size_t which) {
    return branch(*parts[which], which + 1 == parts.size());
  });
}

} // namespace kiln::lowering
