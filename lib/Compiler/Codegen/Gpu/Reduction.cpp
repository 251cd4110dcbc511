// The schedules in which several threads share each reduction.

#include "lib/Compiler/Codegen/Common/KernelNeeds.h"
#include "lib/Compiler/Codegen/Gpu/BlockEmitter.h"
#include "lib/Compiler/Codegen/Gpu/Schedule.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::codegen::gpu {
namespace {

/// The threads of a block that reduce one element together. For a reduction
/// along a row they are neighbours, and make up either a warp or the block. For
/// one down a column, their numbers are a warp apart.
struct Team {
  int64_t size;
  bool isRow;

  Dim member(const BlockEmitter &b) const {
    return isRow ? mod(b.thread, size) : floorDiv(b.thread, kWarp);
  }
  Dim number(const BlockEmitter &b) const {
    return isRow ? floorDiv(b.thread, size) : mod(b.thread, kWarp);
  }
};

/// Gives every member of the team the reduction of all their `value`s.
Value combine(BlockEmitter &b, prim::ReduceOp reduce, Value value, Team team) {
  auto join = [&](Value x, Value y) {
    return arith::getReductionOp(reduce.getKind(), b.builder,
                                 b.builder.getLoc(), x, y);
  };
  Type type = value.getType();
  for (int64_t mask = kWarp / 2; team.isRow && mask; mask /= 2)
    value = join(value, b.shuffle(value, mask));
  if (team.isRow && team.size == kWarp)
    return value;

  int64_t warps = b.threads / kWarp;
  Value parts = b.share(type, team.isRow ? warps : b.threads);
  if (team.isRow)
    b.e.branch(-mod(b.thread, kWarp),
               [&] { b.write(parts, floorDiv(b.thread, kWarp), value); });
  else
    b.write(parts, b.thread, value);
  b.barrier();
  value = b.e.loop(
      0, warps, warps, b.identityOf(reduce, 0),
      [&](const Dim &warp, ValueRange sum) {
        return Emitter::Values{join(
            sum[0], b.read(parts, type,
                           team.isRow ? warp : warp * kWarp + team.number(b)))};
      })[0];
  // If this code is in a loop, the next iteration overwrites `parts`, so every
  // thread must have read it first.
  b.barrier();
  return value;
}

/// Computes the reductions at `point`, and has one member store the element if
/// `isReal` is not negative.
void reduceAsTeam(BlockEmitter &b, prim::LoopsOp stage, Point point, Team team,
                  const Dim &isReal) {
  for (prim::ReduceOp reduce : stage.getBlock().getOps<prim::ReduceOp>()) {
    Dim count = product(reduce.getExtents()), member = team.member(b);
    Dim mostSteps = ceilDiv(count, team.size);
    auto add = [&](const Dim &step, ValueRange sum) {
      Dims index = b.split(step * team.size + member, reduce.getExtents());
      return Emitter::Values{
          b.accumulate(reduce, sum[0], BlockEmitter::at(reduce, index, point))};
    };
    Value initial = b.identityOf(reduce, 0);
    BlockedSums blocks(b.e, reduce, mostSteps, initial);
    Value part = blocks.finish(blocks.loop(ceilDiv(count - member, team.size),
                                           mostSteps, 1, initial, add))[0];
    point.values[reduce] = combine(b, reduce, part, team);
  }
  b.e.branch(min(isReal, -team.member(b)),
             [&] { b.emitTile(stage, point, 1); });
}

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
      reduceAsTeam(b, stage, pointAt(element), {b.threads, true}, 0);
    });
  b.stride(count, b.thread, b.threads, {}, [&](const Dim &element, ValueRange) {
    Point point = pointAt(element);
    b.emitTile(stage, point, 1);
    return Emitter::Values();
  });
}

} // namespace

std::optional<Schedule> scheduleReduction(prim::LoopsOp stage) {
  // With this many elements, a thread for each keeps the device busy.
  constexpr int64_t kManyElements = 1 << 15;
  constexpr int64_t kLongRow = 1024, kVeryLongRow = 1 << 16;
  prim::ReduceOp reduce = transforms::reductionOf(stage);
  if (!reduce || prim::isOrdered(stage))
    return std::nullopt;
  Dim total = product(stage.getExtents());
  int64_t length = transforms::estimate(product(reduce.getExtents()), stage),
          elements = transforms::estimate(total, stage);
  bool isRow = transforms::reducesAlongMemory(stage) || elements < kWarp;
  if (length < kWarp || (!isRow && elements >= kManyElements))
    return std::nullopt;

  Team team{isRow ? kWarp : kThreads / kWarp, isRow};
  if (isRow && length >= kLongRow && elements < kManyElements)
    team.size = length >= kVeryLongRow
                    ? static_cast<int64_t>(runtime::cuda::kMaxThreads)
                    : kThreads;
  int64_t threads = std::max(team.size, kThreads), teams = threads / team.size;
  return Schedule{isRow ? "row reduction" : "column reduction", threads,
                  ceilDiv(total, teams), [=](BlockEmitter &b) mutable {
                    // A team past the end repeats the last element, so that it
                    // meets every barrier.
                    Dim element = b.block * teams + team.number(b);
                    reduceAsTeam(
                        b, stage,
                        BlockEmitter::at(stage, b.split(min(element, total - 1),
                                                        stage.getExtents())),
                        team, total - 1 - element);
                  }};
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
