#include "lib/Compiler/Import/GuardedBlock.h"

#include "dialects/tf/Builders.h"
#include "dialects/tf/CoreOps.h"
#include "dialects/tf/MathGradientOps.h"
#include "dialects/tf/ReductionOps.h"

using namespace mlir;

namespace kiln::import {
namespace {

/// Whether one of the guards holds whatever the predicates are. False may also
/// mean that it would take too long to tell.
bool coverAllCases(const std::vector<Guard> &guards, int &fuel) {
  if (llvm::any_of(guards, std::mem_fn(&Guard::empty)))
    return true;
  if (guards.empty() || --fuel < 0)
    return false;
  int first = guards.front().front();
  return llvm::all_of(std::array{first, first ^ 1}, [&](int literal) {
    std::vector<Guard> rest;
    for (const Guard &guard : guards)
      if (!llvm::is_contained(guard, literal ^ 1))
        std::erase(rest.emplace_back(guard), literal);
    return coverAllCases(rest, fuel);
  });
}

} // namespace

Guard conjoin(const Guard &a, const Guard &b) {
  Guard both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

Guard GuardedBlock::when(Value predicate, bool value) {
  while (auto identity = predicate.getDefiningOp<tf::IdentityOp>())
    predicate = identity.getInput();
  predicates.insert(predicate);
  auto number =
      predicates.rend() - llvm::find(llvm::reverse(predicates), predicate) - 1;
  return {2 * static_cast<int>(number) + value};
}

void GuardedBlock::close() {
  open.clear();
  builder.setInsertionPointToEnd(block);
}

void GuardedBlock::enter(const Guard &guard, Location location) {
  if (guard.empty()) {
    // What is always live cannot depend on the open branch.
    builder.setInsertionPoint(
        block, open.empty() ? block->end() : branches.back()->getIterator());
    return;
  }
  if (guard != open) {
    Value holds = condition(guard, location);
    branches.push_back(tf::createIf(builder, location, holds));
    open = guard;
  }
  builder.setInsertionPoint(&branches.back().getThenBranch().front().back());
}

Value GuardedBlock::boolean(bool value, Location location) {
  auto type = RankedTensorType::get({}, builder.getI1Type());
  return tf::createConst(builder, location,
                         DenseElementsAttr::get(type, value));
}

ValueRange GuardedBlock::choose(Value condition, ValueRange yes,
                                ValueRange no) {
  tf::IfRegionOp branch = tf::createIf(builder, condition.getLoc(), condition);
  tf::addYields(branch.getThenBranch(), yes);
  tf::addYields(branch.getElseBranch(), no);
  return tf::addResults(branch, yes.getTypes());
}

Value GuardedBlock::condition(const Guard &guard, Location location) {
  close();
  Value holds;
  Guard prefix;
  // A predicate has a value only where the literals before it hold.
  for (int literal : guard) {
    prefix.push_back(literal);
    Value &known = conditions[prefix];
    if (!known) {
      known = predicates[literal / 2];
      Value no = boolean(false, location);
      if (holds)
        known =
            choose(holds, known, literal % 2 ? no : boolean(true, location))[0];
      if (literal % 2 == 0)
        known = choose(known, no, boolean(true, location))[0];
    }
    holds = known;
  }
  return holds ? holds : boolean(true, location);
}

Guard GuardedBlock::eitherOf(ArrayRef<Guarded> inputs, Location location) {
  Guard common = inputs.front().guard;
  std::erase_if(common, [&](int literal) {
    return llvm::any_of(inputs, [&](const Guarded &input) {
      return !llvm::is_contained(input.guard, literal);
    });
  });
  std::vector<Guard> rests;
  for (const Guarded &input : inputs)
    std::ranges::set_difference(input.guard, common,
                                std::back_inserter(rests.emplace_back()));
  if (int fuel = 256; coverAllCases(rests, fuel))
    return common;
  Value any = condition(inputs.front().guard, location);
  for (const Guarded &input : inputs.drop_front()) {
    Value next = condition(input.guard, location);
    any = choose(any, boolean(true, location), next)[0];
  }
  return conjoin(common, when(any, true));
}

std::pair<Guarded, Value> GuardedBlock::merge(ArrayRef<Guarded> inputs,
                                              Location location) {
  close();
  Guard guard = eitherOf(inputs, location);
  SmallVector<Value, 2> chosen;
  for (auto position = static_cast<int32_t>(inputs.size()); position-- > 0;) {
    auto type = RankedTensorType::get({}, builder.getI32Type());
    SmallVector<Value, 2> own{
        inputs[position].value,
        tf::createConst(builder, location,
                        DenseElementsAttr::get(type, position))};
    chosen =
        chosen.empty()
            ? own
            : SmallVector<Value, 2>(choose(
                  condition(inputs[position].guard, location), own, chosen));
  }
  return {{chosen[0], guard}, chosen[1]};
}

void GuardedBlock::exportValues(tf::IfRegionOp branch) {
  Block *inside = &branch.getThenBranch().front();
  auto isOutside = [&](OpOperand &use) {
    return !inside->findAncestorOpInBlock(*use.getOwner());
  };
  // The axes that a gradient sums along may be unknown until the run, and then
  // the sum needs to see the shapes that they come from.
  for (auto axes : inside->getOps<tf::BroadcastGradientArgsOp>()) {
    for (OpOperand &use : llvm::make_early_inc_range(axes->getUses())) {
      if (!isOutside(use) || !isa<tf::SumOp>(use.getOwner()))
        continue;
      builder.setInsertionPoint(use.getOwner());
      use.set(builder.clone(*axes)->getResult(
          cast<OpResult>(use.get()).getResultNumber()));
    }
  }
  SmallVector<Value> values, absent;
  builder.setInsertionPointToStart(&branch.getElseBranch().front());
  for (Operation &op : *inside) {
    for (Value result : op.getResults()) {
      if (llvm::none_of(result.getUses(), isOutside))
        continue;
      values.push_back(result);
      absent.push_back(
          tf::createAbsent(builder, op.getLoc(), result.getType()));
    }
  }
  tf::addYields(branch.getThenBranch(), values);
  tf::addYields(branch.getElseBranch(), absent);
  for (auto [value, result] :
       llvm::zip(values, tf::addResults(branch, ValueRange(values).getTypes())))
    value.replaceUsesWithIf(result, isOutside);
}

void GuardedBlock::finish() {
  for (tf::IfRegionOp branch : branches)
    exportValues(branch);
}

} // namespace kiln::import
