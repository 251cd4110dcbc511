// A decoder's loop carries a cache, to which each step adds one entry. A graph
// can say so only by concatenating and slicing, which would copy the whole
// cache several times a step.

#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Prim/Parts.h"
#include "lib/Compiler/Passes/Prim/StageBuilders.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "runtime/StopScope.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_UPDATEINPLACEPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

using Locate = function_ref<Dims(const Dims &)>;

/// Makes stages that run on the same device as `model`.
class Copier {
public:
  explicit Copier(Operation *model)
      : builder(model->getLoc(), model),
        attributes(model->getDiscardableAttrDictionary()) {}

  Value map(const Dims &shape, Value like,
            function_ref<Value(const Dims &)> element) {
    prim::MapOp made =
        buildMap(builder, shape, getElementTypeOrSelf(like), element);
    made->setDiscardableAttrs(attributes);
    return made;
  }

  Value view(const Dims &shape, Value source, Locate locate) {
    return map(shape, source, [&](const Dims &index) {
      return prim::LoadOp::create(builder, source, locate(index));
    });
  }

  /// `destination`, with the elements of `part` where `locate` puts them.
  Value insert(Value destination, const Part &part, Locate locate) {
    OpBuilder::InsertionGuard guard(builder);
    auto scatter = prim::ScatterOp::create(builder, destination,
                                           ArrayRef(part.extents), false);
    scatter->setDiscardableAttrs(attributes);
    prim::enterBody(builder, scatter);
    Dims position = scatter.getLoopIndices();
    for (auto [each, start] : llvm::zip(position, part.start))
      each += start;
    prim::StoreOp::create(
        builder,
        prim::LoadOp::create(builder, part.source, part.indexAt(position)),
        locate(position));
    return scatter;
  }

  ImplicitLocOpBuilder builder;

private:
  DictionaryAttr attributes;
};

/// If `view` takes only some of a concatenation, takes that from its sources.
void bypassConcatenation(prim::MapOp view) {
  // A view costs nothing, so only a small one may become a copy.
  constexpr int64_t kSmallShare = 4;
  Parts parts(view);
  if (parts.leaves.empty() ||
      llvm::all_of(parts.joins, std::mem_fn(&Part::isAllOfSource)))
    return;
  Dims shape = prim::shapeOf(view.getResult());
  const Part &first = parts.leaves.front();
  Copier copier(view);
  Value direct;
  if (first.source.getType() == view.getType() &&
      llvm::all_of(parts.leaves, [&](const Part &part) {
        return part.source == first.source && part.isInPlace();
      })) {
    direct = first.source;
  } else if (parts.leaves.size() == 1) {
    direct = copier.view(shape, first.source,
                         [&](const Dims &at) { return first.indexAt(at); });
  } else if (kSmallShare * estimate(product(shape), view) <=
             estimate(product(prim::shapeOf(parts.joins[0].source)), view)) {
    direct = prim::EmptyOp::create(copier.builder, view.getType());
    for (const Part &part : parts.leaves)
      direct = copier.insert(direct, part, [](const Dims &at) { return at; });
  }
  if (direct)
    view.replaceAllUsesWith(direct);
}

/// A tensor that each step of a loop extends along one axis. With that axis
/// first, its buffer needs only to grow at the end.
class Growth {
public:
  static std::optional<Growth> match(scf::WhileOp loop, BlockArgument old) {
    unsigned number = old.getArgNumber();
    auto passed =
        loop.getYieldOp().getOperand(number).getDefiningOp<prim::ReshapeOp>();
    if (!passed || passed.getSource().getParentBlock() != old.getOwner() ||
        !passed.getSource().getDefiningOp())
      return std::nullopt;
    Growth growth(loop, old, passed.getSource());
    return !growth.parts.joins.empty() && growth.findAxis() && growth.keepsOld()
               ? std::optional(growth)
               : std::nullopt;
  }

  void rewrite() {
    Copier copier(next.getDefiningOp());
    Value grown = append(copier, carryTurned(copier));
    for (const Part &join : parts.joins) {
      if (!join.isAllOfSource())
        continue;
      Value joined = join.source;
      Value view =
          copier.view(prim::shapeOf(joined), grown,
                      [&](const Dims &i) { return turn(join.positionOf(i)); });
      joined.replaceUsesWithIf(view, [&](OpOperand &use) {
        Operation *user = body().findAncestorOpInBlock(*use.getOwner());
        return user && view.getDefiningOp()->isBeforeInBlock(user);
      });
    }
    copier.builder.setInsertionPoint(loop.getYieldOp());
    loop.getYieldOp().setOperand(
        old.getArgNumber(),
        prim::ReshapeOp::create(copier.builder, old.getType(), grown));
  }

private:
  Growth(scf::WhileOp loop, BlockArgument old, Value next)
      : loop(loop), old(old), next(next), parts(next) {}

  Block &body() { return *old.getOwner(); }

  bool findAxis() {
    Dims before = prim::shapeOf(old), after = prim::shapeOf(next);
    if (before.size() != after.size() || before == after)
      return false;
    axis = llvm::mismatch(before, after).first - before.begin();
    // Vectors lie along the last axis, so that must stay the last.
    if (!isNonNegative(after[axis] - before[axis]) ||
        (axis + 1 == before.size() &&
         product(ArrayRef(before).drop_back()) != 1))
      return false;
    before[axis] = after[axis];
    return before == after;
  }

  /// Whether all the old elements stay put. Leaves only the new parts.
  bool keepsOld() {
    Dim kept;
    llvm::erase_if(parts.leaves, [&](const Part &part) {
      bool stays = part.source == old && part.isInPlace();
      kept += stays ? product(part.extents) : 0;
      return stays;
    });
    return kept == product(prim::shapeOf(old));
  }

  Dims turn(Dims index) const {
    std::rotate(index.begin(), index.begin() + axis, index.begin() + axis + 1);
    return index;
  }

  /// Turns the tensor before the loop, and gives its users views of it as it
  /// was. Returns the view in the body.
  Value carryTurned(Copier &copier) {
    unsigned number = old.getArgNumber();
    Dims shape = prim::shapeOf(old);
    OpOperand &initial = loop->getOpOperand(number);
    copier.builder.setInsertionPoint(loop);
    initial.set(copier.view(turn(shape), initial.get(), [&](Dims index) {
      std::rotate(index.begin(), index.begin() + 1, index.begin() + axis + 1);
      return index;
    }));
    Value view;
    for (Value carried :
         {Value(loop->getResult(number)),
          Value(loop.getBeforeArguments()[number]), Value(old)}) {
      carried.setType(initial.get().getType());
      copier.builder.setInsertionPointAfterValue(carried);
      view = copier.view(shape, carried,
                         [&](const Dims &index) { return turn(index); });
      carried.replaceUsesWithIf(view, [&](OpOperand &use) {
        return use.getOwner() != loop.getConditionOp() &&
               use.getOwner()->getParentOp() != view.getDefiningOp();
      });
    }
    return view;
  }

  /// Adds the new parts, as early as all that they need is known.
  Value append(Copier &copier, Value oldView) {
    Dims needed = prim::shapeOf(next);
    for (Part &part : parts.leaves) {
      part.source = part.source == old ? oldView : part.source;
      llvm::append_range(needed, llvm::concat<Dim>(part.start, part.extents));
      needed.append(part.indexAt(part.start));
    }
    for (const Part &join : parts.joins)
      needed.append(join.positionOf(Dims(join.axes.size())));
    auto isNeeded = [&](Operation *op) {
      return op == oldView.getDefiningOp() ||
             llvm::any_of(parts.leaves,
                          [&](const Part &part) {
                            return part.source.getDefiningOp() == op;
                          }) ||
             llvm::any_of(symbolsSetWithin(op), [&](const Dim &symbol) {
               return llvm::any_of(needed, [&](const Dim &each) {
                 return each.dependsOn(symbol);
               });
             });
    };
    Operation *last = next.getDefiningOp();
    while (!isNeeded(last))
      last = last->getPrevNode();
    copier.builder.setInsertionPointAfter(last);
    Value grown = prim::ResizeOp::create(
        copier.builder,
        prim::tensorType(turn(prim::shapeOf(next)), getElementTypeOrSelf(old)),
        old);
    for (const Part &part : parts.leaves)
      grown = copier.insert(grown, part,
                            [&](const Dims &index) { return turn(index); });
    return grown;
  }

  scf::WhileOp loop;
  BlockArgument old;
  Value next;
  Parts parts;
  size_t axis = 0;
};

/// Whether one load in a reduction is all that reads `tensor`, or views of it.
bool isOnlyReduced(Value tensor) {
  while (tensor.hasOneUse()) {
    Operation *user = *tensor.user_begin();
    if (isa<prim::ReduceOp>(user->getParentOp()))
      return true;
    auto view = dyn_cast<prim::MapOp>(user->getParentOp());
    if (view ? !copiedBy(view) : !isa<prim::ReshapeOp>(user))
      break;
    tensor = (view ? view.getOperation() : user)->getResult(0);
  }
  return false;
}

/// Makes a concatenation of a carried tensor and another into a map that
/// chooses between them, which fusion then puts in the reduction.
void readInPlace(prim::ScatterOp last, scf::WhileOp loop) {
  std::optional<Concatenation> joined = Concatenation::match(last);
  Dims shape = prim::shapeOf(last.getResult());
  if (!joined || joined->sources.size() != 2 ||
      joined->axis + 1 == shape.size() || !isOnlyReduced(last) ||
      llvm::none_of(Parts(last).leaves, [&](const Part &part) {
        return llvm::is_contained(loop.getAfterArguments(), part.source);
      }))
    return;
  Copier copier(last);
  ImplicitLocOpBuilder &b = copier.builder;
  Dim border = prim::shapeOf(joined->sources[0])[joined->axis];
  TypedAttr zero = b.getZeroAttr(prim::scalarTypeOf(last.getType()));
  last.replaceAllUsesWith(copier.map(shape, last, [&](Dims index) -> Value {
    Dim past = index[joined->axis] - border;
    Value first =
        prim::LoadOp::create(b, joined->sources[0], index, -past - 1, zero);
    index[joined->axis] = past;
    Value second =
        prim::LoadOp::create(b, joined->sources[1], index, past, zero);
    Value position = prim::IndexOp::create(b, past);
    Value isFirst =
        arith::CmpIOp::create(b, arith::CmpIPredicate::slt, position,
                              arith::ConstantIntOp::create(b, 0, 64));
    return arith::SelectOp::create(b, isFirst, first, second);
  }));
}

void updateInPlace(scf::WhileOp loop) {
  Block &body = *loop.getAfterBody();
  for (prim::MapOp map : llvm::to_vector(body.getOps<prim::MapOp>())) {
    runtime::StopScope::poll();
    if (copiedBy(map))
      bypassConcatenation(map);
  }
  if (llvm::equal(loop.getConditionOp().getArgs(), loop.getBeforeArguments()))
    for (BlockArgument carried : body.getArguments())
      if (std::optional<Growth> growth = Growth::match(loop, carried))
        growth->rewrite();
  eraseDeadOps(loop.getAfter());
  for (prim::ScatterOp last : llvm::to_vector(body.getOps<prim::ScatterOp>()))
    readInPlace(last, loop);
  eraseDeadOps(loop.getAfter());
}

struct UpdateInPlacePass : impl::UpdateInPlacePassBase<UpdateInPlacePass> {
  void runOnOperation() override {
    SmallVector<scf::WhileOp> loops;
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.walk([&](scf::WhileOp loop) { loops.push_back(loop); });
    llvm::for_each(loops, updateInPlace);
  }
};

} // namespace
} // namespace kiln::transforms
