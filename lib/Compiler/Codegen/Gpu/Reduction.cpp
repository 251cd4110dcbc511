// The schedules in which several threads share each reduction.

#include "lib/Compiler/Codegen/Common/KernelNeeds.h"
#include "lib/Compiler/Codegen/Gpu/Schedule.h"
#include "lib/Compiler/Codegen/Gpu/SplitSums.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::codegen::gpu {
namespace {

/// The threads of a block that reduce one element together.
struct Team {
  static Team ofRow(int64_t size) {
    return {size, size == kWarp ? kThreads / kWarp : 1, /*isRow=*/true};
  }
  static Team ofColumn(int64_t size) {
    return {size, kThreads / size, /*isRow=*/false};
  }

  int64_t threads() const { return size * perBlock; }
  /// How far apart its members are.
  int64_t spacing() const { return isRow ? 1 : perBlock; }
  Dim member(const BlockEmitter &b) const {
    return isRow ? mod(b.thread, size) : floorDiv(b.thread, perBlock);
  }
  Dim number(const BlockEmitter &b) const {
    return isRow ? floorDiv(b.thread, size) : mod(b.thread, perBlock);
  }

  int64_t size, perBlock;
  /// Along a row, a team is a warp or the whole block. Down columns, the teams
  /// of a block take turns, so that neighbouring threads read neighbours.
  bool isRow;
};

/// Gives every member of the team the reduction of all their `value`s.
Value combine(BlockEmitter &b, prim::ReduceOp reduce, Value value, Team team) {
  auto join = [&](Value x, Value y) {
    return arith::getReductionOp(reduce.getKind(), b.builder,
                                 b.builder.getLoc(), x, y);
  };
  Type type = value.getType();
  int64_t spacing = team.spacing();
  for (int64_t mask = kWarp / 2; mask >= spacing; mask /= 2)
    value = join(value, b.shuffle(value, mask));
  if (team.isRow && team.size == kWarp)
    return value;

  int64_t warps = b.threads / kWarp;
  Value parts = b.share(type, warps * spacing);
  Dim lane = mod(b.thread, kWarp);
  b.e.branch(spacing - 1 - lane, [&] {
    b.write(parts, floorDiv(b.thread, kWarp) * spacing + lane, value);
  });
  b.barrier();
  value = b.e.loop(
      0, warps, warps, b.identityOf(reduce, 0),
      [&](const Dim &warp, ValueRange sum) {
        return Emitter::Values{
            join(sum[0],
                 b.read(parts, type, warp * spacing + mod(b.thread, spacing)))};
      })[0];
  // If this code is in a loop, the next iteration overwrites `parts`, so every
  // thread must have read it first.
  b.barrier();
  return value;
}

/// Reduces the terms that fall to this thread, which is one of `members`.
Value reduceShare(BlockEmitter &b, prim::ReduceOp reduce, const Point &point,
                  const Dim &member, const Dim &members) {
  // A thread takes a few short terms at once, so that their loads wait for
  // memory together.
  constexpr int64_t kTogether = 8, kShortTerm = 24;
  Dim count = product(reduce.getExtents()), mostTerms = ceilDiv(count, members);
  int64_t typical =
      std::max<int64_t>(transforms::estimate(mostTerms, reduce), 1);
  int64_t together =
      transforms::countOps(reduce) > kShortTerm
          ? 1
          : llvm::divideCeilSigned(typical,
                                   llvm::divideCeilSigned(typical, kTogether));
  auto add = [&](const Dim &step, Emitter::Values sum) {
    for (int64_t i = 0; i < together; ++i) {
      Dim term = (step * together + i) * members + member;
      Dims index = b.split(min(term, count - 1), reduce.getExtents());
      Value next =
          b.accumulate(reduce, sum[0], BlockEmitter::at(reduce, index, point));
      Value isReal = b.e.allHold(count - 1 - term);
      sum[0] = isReal ? arith::SelectOp::create(b.builder, isReal, next, sum[0])
                      : next;
    }
    return sum;
  };
  Value initial = b.identityOf(reduce, 0);
  Dim steps = ceilDiv(mostTerms, together);
  BlockedSums blocks(b.e, reduce, mostTerms, initial);
  return blocks.finish(blocks.loop(steps, steps, together, initial, add))[0];
}

/// Computes the reductions at `point`, and has one member store the element if
/// `isReal` is not negative.
void reduceAsTeam(BlockEmitter &b, prim::LoopsOp stage, Point point, Team team,
                  const Dim &isReal) {
  for (prim::ReduceOp reduce : stage.getBlock().getOps<prim::ReduceOp>())
    point.values[reduce] =
        combine(b, reduce,
                reduceShare(b, reduce, point, team.member(b), team.size), team);
  b.e.branch(min(isReal, -team.member(b)),
             [&] { b.emitTile(stage, point, 1); });
}

/// A team past the end repeats the last element, so that it meets every
/// barrier.
Point pointOf(BlockEmitter &b, prim::LoopsOp stage, const Dim &element) {
  return BlockEmitter::at(stage,
                          b.split(min(element, product(stage.getExtents()) - 1),
                                  stage.getExtents()));
}

/// Each team takes its element's terms together with the same team of other
/// blocks.
void reduceAsTeams(BlockEmitter &b, prim::LoopsOp stage, Team team,
                   const SplitSums &split) {
  prim::ReduceOp reduce = transforms::reductionOf(stage);
  Dims block = b.split(b.block, {split.groups, split.splits});
  Dim element = block[0] * team.perBlock + team.number(b),
      member = team.member(b);
  Point point = pointOf(b, stage, element);
  Value sum =
      combine(b, reduce,
              reduceShare(b, reduce, point, block[1] * team.size + member,
                          split.splits * team.size),
              team);
  auto slotOf = [&](const Dim &part) {
    return (block[0] * split.splits + part) * team.perBlock + team.number(b);
  };
  Value isLast = split.arrive(b, block[0], [&] {
    b.e.branch(-member, [&] { b.write(b.scratch, slotOf(block[1]), sum); });
  });
  auto joinParts = [&] {
    Value own =
        b.stride(split.splits, member, team.size, b.identityOf(reduce, 0),
                 [&](const Dim &part, ValueRange old) {
                   return Emitter::Values{arith::getReductionOp(
                       reduce.getKind(), b.builder, b.builder.getLoc(), old[0],
                       b.read(b.scratch, sum.getType(), slotOf(part)))};
                 })[0];
    return Emitter::Values{combine(b, reduce, own, team)};
  };
  b.e.branch(isLast, [&] {
    Value isSplit = b.e.allHold(split.splits - 2);
    point.values[reduce] = split.splits == 1 ? sum
                           : isSplit ? b.e.replaceIf(isSplit, sum, joinParts)[0]
                                     : joinParts()[0];
    b.e.branch(min(product(stage.getExtents()) - 1 - element, -member),
               [&] { b.emitTile(stage, point, 1); });
  });
}

/// The plain schedule's. Absent if a thread for each element will do.
std::optional<Team> teamOf(prim::LoopsOp stage) {
  // With this many elements, a thread for each keeps the device busy.
  constexpr int64_t kManyElements = 1 << 15, kFewElements = 1 << 12;
  constexpr int64_t kLongRow = 1024, kVeryLongRow = 1 << 16;
  prim::ReduceOp reduce = transforms::reductionOf(stage);
  if (!reduce || prim::isOrdered(stage))
    return std::nullopt;
  int64_t length = transforms::estimate(product(reduce.getExtents()), stage),
          elements = transforms::estimate(product(stage.getExtents()), stage);
  bool isRow = transforms::reducesAlongMemory(stage) || elements < kWarp;
  if (length < (isRow || elements > kFewElements ? kWarp : kWarp / 2) ||
      (!isRow && elements >= kManyElements))
    return std::nullopt;
  if (!isRow)
    return Team::ofColumn(kThreads / kWarp);
  if (length < kLongRow || elements >= kManyElements)
    return Team::ofRow(kWarp);
  return Team::ofRow(length >= kVeryLongRow
                         ? static_cast<int64_t>(runtime::cuda::kMaxThreads)
                         : kThreads);
}

/// The fewest terms for each thread that repay splitting a sum.
constexpr int64_t kMinShare = 16;

/// The length of the longest run of work that a stage has for each row.
int64_t workOf(prim::LoopsOp stage, size_t rows) {
  prim::ReduceOp reduce = transforms::reductionOf(stage);
  return transforms::estimate(
      product(reduce ? reduce.getExtents()
                     : stage.getExtents().drop_front(rows)),
      stage);
}

void emitRowOf(BlockEmitter &b, prim::LoopsOp stage, const Dims &row) {
  ArrayRef<Dim> extents = stage.getExtents().drop_front(row.size());
  Dim count = product(extents);
  auto pointAt = [&](const Dim &element) {
    Dims index = row;
    index.append(b.split(element, extents));
    return BlockEmitter::at(stage, index);
  };
  if (transforms::reductionOf(stage))
    return b.e.loop(0, count, count, [&](const Dim &element) {
      reduceAsTeam(b, stage, pointAt(element), {b.threads, 1, true}, 0);
    });
  b.stride(count, b.thread, b.threads, {}, [&](const Dim &element, ValueRange) {
    Point point = pointAt(element);
    b.emitTile(stage, point, 1);
    return Emitter::Values();
  });
}

} // namespace

std::optional<Schedule> scheduleReduction(prim::LoopsOp stage) {
  std::optional<Team> found = teamOf(stage);
  if (!found)
    return std::nullopt;
  Dim total = product(stage.getExtents());
  return Schedule{found->isRow ? "row reduction" : "column reduction",
                  found->threads(), ceilDiv(total, found->perBlock),
                  [=, team = *found](BlockEmitter &b) {
                    Dim element = b.block * team.perBlock + team.number(b);
                    reduceAsTeam(b, stage, pointOf(b, stage, element), team,
                                 total - 1 - element);
                  }};
}

std::optional<Tuning> tuneReduction(prim::LoopsOp stage, const Device &device) {
  // The teams of a block then read a whole sector of float32 together.
  constexpr int64_t kColumnTeam = 32, kBlocksEach = 4;
  std::optional<Team> plain = teamOf(stage);
  if (!plain ||
      !llvm::hasSingleElement(stage.getBlock().getOps<prim::ReduceOp>()))
    return std::nullopt;
  Team team =
      plain->isRow ? Team::ofRow(kThreads) : Team::ofColumn(kColumnTeam);
  Dim terms = product(transforms::reductionOf(stage).getExtents());
  int64_t length = transforms::estimate(terms, stage);
  int64_t groups = transforms::estimate(
      ceilDiv(product(stage.getExtents()), team.perBlock), stage);
  int64_t wanted =
      device.multiprocessors * kBlocksEach / std::max<int64_t>(groups, 1);
  // One that is unknown may be far longer than is typical, and is split or not
  // when it is launched.
  int64_t pieces = length / (team.size * kMinShare),
          splits = terms.isConstant() ? std::min(wanted, pieces) : wanted;
  bool gains = team.isRow ? splits > 2 && (pieces > 2 || groups == 1)
                          : wanted > 0 && length >= plain->size * kMinShare / 2;
  if (!gains)
    return std::nullopt;
  return Tuning{.splits = splits > 2 ? splits : 1, .team = team.size};
}

std::optional<Schedule> scheduleTunedReduction(prim::LoopsOp stage,
                                               const Tuning &tuning) {
  std::optional<Team> team = teamOf(stage);
  if (!team ||
      !llvm::hasSingleElement(stage.getBlock().getOps<prim::ReduceOp>()))
    return std::nullopt;
  if (!llvm::isPowerOf2_64(tuning.team) || tuning.team > kThreads ||
      tuning.team < (team->isRow ? kWarp : kThreads / kWarp))
    return std::nullopt;
  team = team->isRow ? Team::ofRow(tuning.team) : Team::ofColumn(tuning.team);
  prim::ReduceOp reduce = transforms::reductionOf(stage);
  SplitSums split(
      ceilDiv(product(stage.getExtents()), team->perBlock),
      floorDiv(product(reduce.getExtents()), team->size * kMinShare),
      tuning.splits);
  return Schedule{"tuned reduction", team->threads(), split.blocks(),
                  [=, team = *team](BlockEmitter &b) {
                    reduceAsTeams(b, stage, team, split);
                  },
                  split.scratchBytes(team->perBlock *
                                     prim::elementBytes(reduce.getType()))};
}

Schedule scheduleRows(exec::KernelOp kernel) {
  constexpr int64_t kMaxSharedBytes = runtime::cuda::kMaxSharedBytes * 2 / 3,
                    kWorkPerThread = 4;
  auto stages = llvm::to_vector(kernel.getOps<prim::LoopsOp>());
  Dims rows(stages.front().getExtents().take_front(kernel.getRows()));
  int64_t work = 0;
  for (prim::LoopsOp stage : stages)
    work = std::max(work, workOf(stage, rows.size()));
  int64_t threads = std::clamp<int64_t>(
      llvm::alignTo(work / kWorkPerThread, kWarp), kWarp, kThreads);
  ScratchLayout scratch(kernel);
  bool fitsShared =
      scratch.bytes.isConstant() && scratch.bytes.constant() <= kMaxSharedBytes;

  auto emit = [=](BlockEmitter &b) {
    Dims row = b.split(b.block, rows);
    Type byte = b.builder.getI8Type();
    Value base =
        fitsShared
            ? b.share(byte, std::max<int64_t>(scratch.bytes.constant(), 1))
            : b.e.addressAt(b.scratch, byte, b.block * scratch.bytes);
    for (const auto &[tensor, offset] : scratch.tensors)
      b.storage[tensor] = {
          b.e.addressAt(base, byte, offset),
          linearize(row, rows) *
              product(
                  tensor.getDefiningOp<prim::MapOp>().getExtents().drop_front(
                      rows.size()))};
    for (prim::LoopsOp stage : stages) {
      if (stage != stages.front())
        b.barrier();
      emitRowOf(b, stage, row);
    }
  };
  return {"rows",
          threads,
          product(rows),
          emit,
          fitsShared ? 0 : product(rows) * scratch.bytes,
          /*sharesResults=*/true};
}

} // namespace kiln::codegen::gpu
