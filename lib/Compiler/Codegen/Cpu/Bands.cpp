// Rewrites the members of a plan so that they have the same leading loops: the
// outer ones, and then the band. They are still ordinary maps, which the
// outliner may stitch together.

#include "lib/Compiler/Codegen/Cpu/BandPlan.h"
#include "lib/Compiler/Codegen/Passes.h"
#include "lib/Compiler/Passes/Prim/Fuse.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "runtime/StopScope.h"

using namespace mlir;
using namespace kiln::transforms;

namespace kiln::codegen {

#define GEN_PASS_DEF_BANDPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace {

using Member = BandPlan::Member;

/// Reorders `original`, which has an entry for each of a member's loops, as
/// [outer axes..., band, row, other axes...].
Dims reorder(const Member &member, ArrayRef<Dim> original, const Dim &band,
             const Dim &row) {
  Dims banded;
  for (size_t axis : member.outerAxes)
    banded.push_back(original[axis]);
  banded.append({band, row});
  for (auto [axis, each] : llvm::enumerate(original))
    if (axis != member.rowAxis && !llvm::is_contained(member.outerAxes, axis))
      banded.push_back(each);
  return banded;
}

class Bander {
public:
  explicit Bander(BandPlan plan)
      : plan(std::move(plan)), root(this->plan.members.front()),
        numBands(floorDiv(root.stage.getExtents()[root.rowAxis],
                          this->plan.height)) {}

  void run() {
    for (const Member &member : llvm::reverse(plan.members))
      made[member.stage->getResult(0)] = {&member, build(member)};
    replaceRoot();
    for (Member &member : llvm::drop_begin(plan.members))
      member.stage.erase();
  }

private:
  prim::MapOp build(const Member &member) {
    prim::MapOp stage = member.stage;
    ImplicitLocOpBuilder builder(stage.getLoc(), stage);
    Dims extents = reorder(member, stage.getExtents(), numBands,
                           member.rowsFor(plan.height));
    auto banded = prim::MapOp::create(
        builder, prim::tensorType(extents, stage.getType().getElementType()),
        extents);
    banded->setAttr(kBandedAttr,
                    builder.getI64IntegerAttr(member.outerAxes.size() + 1));
    if (stage != root.stage)
      banded->setAttr(kInnerBandAttr, builder.getUnitAttr());
    prim::enterBody(builder, banded);

    // Where each of the old loops has gone.
    Dims own = banded.getLoopIndices(), index(stage.getExtents().size());
    auto numbers = llvm::to_vector_of<Dim, 4>(llvm::seq<int64_t>(index.size()));
    for (auto [from, loop] :
         llvm::zip(reorder(member, numbers, -1, member.rowAxis), own))
      if (from != -1)
        index[from.constant()] = loop;
    const Dim &band = own[member.outerAxes.size()];
    Dim row = startOf(member, band) + index[member.rowAxis];
    // A row that falls in the padding is computed as the nearest real row, to
    // keep its loads in bounds. Nothing reads the result.
    Dims inside = index;
    inside[member.rowAxis] =
        min(max(row, 0), stage.getExtents()[member.rowAxis] - 1);
    index[member.rowAxis] = row;
    prim::YieldOp::create(builder, prim::inlineBody(builder, stage, inside));

    for (auto [old, load] : llvm::zip_equal(loadsOf(stage), loadsOf(banded))) {
      auto [source, tensor] = made.lookup(old.getSource());
      if (!source)
        continue;
      Dims from = stage.getLoopIndices(), to = index;
      for (Operation *a = old->getParentOp(), *b = load->getParentOp();
           a != stage; a = a->getParentOp(), b = b->getParentOp()) {
        from.append(cast<prim::LoopsOp>(a).getLoopIndices());
        to.append(cast<prim::LoopsOp>(b).getLoopIndices());
      }
      Dims place = llvm::map_to_vector<4>(old.getIndex(), [&](const Dim &each) {
        return substitute(each, from, to);
      });
      redirect(load, tensor,
               reorder(*source, place, band,
                       place[source->rowAxis] - startOf(*source, band)));
    }
    return banded;
  }

  Dim startOf(const Member &member, const Dim &band) const {
    return band * (member.stride * plan.height) + member.first;
  }

  void replaceRoot() {
    prim::MapOp stage = root.stage, banded = made.lookup(stage).second;
    // The loops in the order that the bands lay the elements out in.
    auto order = root.outerAxes;
    order.push_back(root.rowAxis);
    for (size_t axis : llvm::seq(stage.getExtents().size()))
      if (!llvm::is_contained(order, axis))
        order.push_back(axis);
    auto permute = [&](ArrayRef<Dim> all) {
      return llvm::map_to_vector<4>(order, [&](size_t i) { return all[i]; });
    };
    auto isReal = [&](size_t axis) { return stage.getExtents()[axis] != 1; };
    if (llvm::is_sorted(llvm::filter_to_vector(order, isReal))) {
      banded.getResult().setType(stage.getType());
      stage.replaceAllUsesWith(banded.getResult());
      return stage.erase();
    }
    banded.getResult().setType(prim::tensorType(
        permute(stage.getExtents()), stage.getType().getElementType()));
    replaceWithView(stage, banded, permute);
  }

  BandPlan plan;
  Member root;
  Dim numBands;
  DenseMap<Value, std::pair<const Member *, prim::MapOp>> made;
};

struct BandPass : impl::BandPassBase<BandPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::named(isa, getOperation());
    if (failed(target))
      return signalPassFailure();
    SmallVector<prim::MapOp> maps;
    getOperation().walk([&](prim::MapOp map) { maps.push_back(map); });
    DenseSet<Operation *> taken;
    for (prim::MapOp root : llvm::reverse(maps)) {
      runtime::StopScope::poll();
      if (taken.contains(root))
        continue;
      std::optional<BandPlan> plan =
          planBands(root, *target, std::max<int64_t>(workers, 1));
      if (!plan)
        continue;
      for (const Member &member : plan->members)
        taken.insert(member.stage);
      Bander(std::move(*plan)).run();
    }
  }
};

} // namespace
} // namespace kiln::codegen
