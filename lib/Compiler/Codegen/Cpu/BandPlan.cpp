#include "lib/Compiler/Codegen/Cpu/BandPlan.h"

#include "lib/Compiler/Codegen/Common/KernelNeeds.h"
#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;
using namespace kiln::transforms;

namespace kiln::codegen {
namespace {

using Member = BandPlan::Member;

constexpr size_t kMaxMembers = 8;

/// Whether a map may run for rows that are not needed, and in another order.
bool canBeBanded(prim::MapOp stage) {
  return stage && !exec::isOnGpu(stage) && !canFail(stage) &&
         !stage->hasAttr(kUnrolledAttr) && !stage->hasAttr(kBandedAttr) &&
         stage.getExtents() == ArrayRef<Dim>(prim::shapeOf(stage.getType())) &&
         llvm::none_of(loadsOf(stage), [](prim::LoadOp load) {
           return llvm::any_of(load.getBoundExprs(), readsData);
         });
}

/// The least and the greatest value of a constant plus some taps of a window.
std::optional<std::pair<int64_t, int64_t>> reachOf(const Dim &taps) {
  std::pair reach(taps.constant(), taps.constant());
  for (const Term &term : taps.terms()) {
    const std::optional<Dim> &extent = term.factors.front()->extent;
    if (term.factors.size() != 1 || !extent || !extent->isConstant())
      return std::nullopt;
    (term.coefficient < 0 ? reach.first : reach.second) +=
        term.coefficient * (extent->constant() - 1);
  }
  return reach;
}

/// `producer` as a member, with the rows that a band needs of it for one `load`
/// in `consumer`. Absent if the load does not follow the consumer's rows.
std::optional<Member> follow(Member consumer, prim::LoadOp load,
                             prim::MapOp producer) {
  Dims index = load.getIndex(), loops = consumer.stage.getLoopIndices();
  // The only axis of the load's index that depends on `loop`. Absent if there
  // is none, if there are several, or if it is the innermost.
  auto axisOf = [&](const Dim &loop) -> std::optional<size_t> {
    auto depends = [&](const Dim &each) { return each.dependsOn(loop); };
    if (llvm::count_if(index, depends) != 1 || depends(index.back()))
      return std::nullopt;
    return llvm::find_if(index, depends) - index.begin();
  };
  if (index.size() != producer.getExtents().size())
    return std::nullopt;
  Member member{producer};
  for (size_t outer : consumer.outerAxes) {
    std::optional<size_t> axis = axisOf(loops[outer]);
    if (!axis || index[*axis] != loops[outer] ||
        producer.getExtents()[*axis] != consumer.stage.getExtents()[outer])
      return std::nullopt;
    member.outerAxes.push_back(*axis);
  }
  const Dim &row = loops[consumer.rowAxis];
  std::optional<size_t> axis = axisOf(row);
  if (!axis || !producer.getExtents()[*axis].isConstant() ||
      producer.getExtents()[*axis].constant() < 2)
    return std::nullopt;
  Dim step = index[*axis].coefficientOf(row).value_or(0);
  auto reach = reachOf(index[*axis] - step * row);
  if (!step.isConstant() || step.constant() < 1 || !reach)
    return std::nullopt;
  member.rowAxis = *axis;
  member.stride = step.constant() * consumer.stride;
  member.first = step.constant() * consumer.first + reach->first;
  member.last = step.constant() * consumer.last + reach->second;
  return member;
}

/// `producer` as a member, with the rows that all its loads need together.
/// Absent unless only members read it, all along the same axes and stride.
std::optional<Member> join(ArrayRef<Member> members, prim::MapOp producer) {
  std::optional<Member> joined;
  for (Operation *user : producer->getUsers()) {
    auto load = dyn_cast<prim::LoadOp>(user);
    const Member *consumer = llvm::find_if(members, [&](const Member &each) {
      return each.stage->isAncestor(user);
    });
    if (!load || consumer == members.end())
      return std::nullopt;
    std::optional<Member> need = follow(*consumer, load, producer);
    if (!need || (joined && (joined->outerAxes != need->outerAxes ||
                             joined->rowAxis != need->rowAxis ||
                             joined->stride != need->stride)))
      return std::nullopt;
    if (joined) {
      need->first = std::min(need->first, joined->first);
      need->last = std::max(need->last, joined->last);
    }
    joined = need;
  }
  return joined;
}

/// Adds the latest stage that can be a member. Returns whether there was one.
bool grow(SmallVectorImpl<Member> &members) {
  Operation *earliest = members.back().stage;
  std::optional<Member> best;
  for (const Member &member : members) {
    for (prim::LoadOp load : loadsOf(member.stage)) {
      auto producer = load.getSource().getDefiningOp<prim::MapOp>();
      if (producer && producer->getBlock() == earliest->getBlock() &&
          producer->isBeforeInBlock(earliest) &&
          (!best || best->stage->isBeforeInBlock(producer)) &&
          canBeBanded(producer))
        if (std::optional<Member> joined = join(members, producer))
          best = joined;
    }
  }
  if (best)
    members.push_back(*best);
  return best.has_value();
}

/// What a member costs for one iteration of its outer loops, such as one image.
struct Costs {
  Costs(Member member, const Target &target) : member(member) {
    prim::MapOp stage = member.stage;
    Dims indices = stage.getLoopIndices(), inner;
    Dim slices = 1;
    for (auto [axis, index, extent] :
         llvm::enumerate(indices, stage.getExtents()))
      if (llvm::is_contained(member.outerAxes, axis) || axis == member.rowAxis)
        slices *= extent;
      else
        inner.push_back(extent);
    rows = stage.getExtents()[member.rowAxis].constant();
    rowBytes =
        estimate(product(inner), stage) * prim::elementBytes(stage.getType());
    rowCycles = 1.0 * estimate(cyclesOf(stage, target), stage) /
                std::max<int64_t>(estimate(slices, stage), 1);
    if (!isContraction(stage))
      return;
    tileRowsPerRow = estimate(product(ArrayRef(inner).drop_back()), stage);
    for (prim::LoadOp load : loadsOf(reductionOf(stage))) {
      if (variesWith(load, indices[member.rowAxis]))
        continue;
      double bytes =
          estimate(prim::byteSize(load.getSource().getType()), stage);
      for (size_t axis : member.outerAxes)
        if (variesWith(load, indices[axis]))
          bytes /=
              std::max<int64_t>(estimate(stage.getExtents()[axis], stage), 1);
      weightBytes += bytes;
    }
  }

  Member member;
  double rows, rowBytes, rowCycles;
  /// The bytes of the operands that every band reads again in full.
  double weightBytes = 0;
  /// For a contraction, how many rows of the matrix product one row of the
  /// member makes, such as the pixels in a row of an image.
  std::optional<double> tileRowsPerRow;
};

/// The cycles that banding saves.
double gainOf(ArrayRef<Costs> all, int64_t height, const Target &target,
              int64_t workers) {
  // To write a byte out of a core's cache and read it back, and to read one.
  constexpr double kCyclesToSpill = 0.12, kCyclesToRead = 0.02;
  constexpr double kMinTileRows = 16, kShareOfCache = 0.6;
  Member root = all.front().member;
  // Count an unknown batch as one, so that banding pays even for the smallest.
  double slices = 1;
  for (size_t axis : root.outerAxes)
    if (Dim extent = root.stage.getExtents()[axis]; extent.isConstant())
      slices *= extent.constant();
  double bands = slices * all.front().rows / height;
  double slots = std::ceil(bands / workers) * workers;

  double gain = 0, scratch = 0, weights = 0;
  for (const Costs &each : all) {
    double rows = each.member.rowsFor(height);
    if (rows * each.tileRowsPerRow.value_or(kMinTileRows) < kMinTileRows)
      return 0;
    weights += each.weightBytes;
    scratch += &each == all.begin() ? 0 : rows * each.rowBytes;
    gain += each.rowCycles * (slices * each.rows - slots * rows);
    double bytes = slices * each.rows * each.rowBytes;
    if (&each != all.begin() && 2 * bytes > target.cacheBytes)
      gain += kCyclesToSpill * bytes;
  }
  double room = kShareOfCache * target.cacheBytes - scratch;
  return room < 0 ? 0
                  : gain - bands * weights *
                               (weights <= room ? kCyclesToRead
                                                : kCyclesToSpill / 2);
}

/// The candidates for the root's outer axes and row axis. They follow the order
/// of the axes of each computed tensor that its reduction reads.
SmallVector<Member> cutsOf(prim::MapOp root) {
  SmallVector<Member> cuts;
  Dims loops = root.getLoopIndices();
  loops.pop_back();
  for (prim::LoadOp load : loadsOf(reductionOf(root))) {
    if (!load.getSource().getDefiningOp<prim::MapOp>())
      continue;
    Member cut{root};
    for (const Dim &position : load.getIndex()) {
      if (position == 0)
        continue;
      const Dim *loop = llvm::find_if(loops, [&](const Dim &each) {
        return each != 0 && position.dependsOn(each);
      });
      cut.rowAxis = loop - loops.begin();
      if (loop == loops.end() || llvm::is_contained(cut.outerAxes, cut.rowAxis))
        break;
      if (root.getExtents()[cut.rowAxis].isConstant())
        cuts.push_back(cut);
      cut.outerAxes.push_back(cut.rowAxis);
    }
  }
  return cuts;
}

} // namespace

std::optional<BandPlan> planBands(prim::MapOp root, const Target &target,
                                  int64_t workers) {
  constexpr int64_t kMaxHeight = 256;
  if (root.getExtents().size() < 2 || !reductionOf(root) ||
      (reducesAlongMemory(root) && !isContraction(root)) || !canBeBanded(root))
    return std::nullopt;
  std::optional<BandPlan> best;
  double most = 0;
  for (const Member &cut : cutsOf(root)) {
    SmallVector<Member> members{cut};
    SmallVector<Costs> costs{Costs(cut, target)};
    int64_t rows = root.getExtents()[cut.rowAxis].constant();
    while (members.size() < kMaxMembers && grow(members)) {
      costs.emplace_back(members.back(), target);
      for (int64_t height = std::min(rows, kMaxHeight); height; --height) {
        double gain =
            rows % height ? 0 : gainOf(costs, height, target, workers);
        if (gain > most) {
          most = gain;
          best = {members, height};
        }
      }
    }
  }
  return best;
}

} // namespace kiln::codegen
