// A running sum along a few long columns. A block takes each column, a stretch
// at a time, and its threads find their prefixes with shuffles.

#include "lib/Compiler/Codegen/Gpu/BlockEmitter.h"
#include "lib/Compiler/Codegen/Gpu/Schedule.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kiln::codegen::gpu {
namespace {

constexpr int64_t kScanThreads = 512, kNeighbours = 8;

/// The read of the sum so far, if each step but the first stores that plus a
/// term, in the next place. Otherwise null.
prim::CurrentOp matchRunningSum(prim::LoopsOp stage) {
  auto store = cast<prim::StoreOp>(stage.getBlock().back());
  SmallVector<prim::CurrentOp> reads;
  stage->walk([&](prim::CurrentOp read) { reads.push_back(read); });
  auto choice = store.getValue().getDefiningOp<arith::SelectOp>();
  Dim step = stage.getLoopIndices().front();
  if (reads.size() != 1 || !choice || step == 0)
    return nullptr;
  prim::CurrentOp before = reads.front();
  auto test = choice.getCondition().getDefiningOp<arith::CmpIOp>();
  auto tested = test ? test.getLhs().getDefiningOp<prim::IndexOp>() : nullptr;
  Operation *add = choice.getFalseValue().getDefiningOp();
  std::optional<Dim> stride = store.getOffset().coefficientOf(step);
  bool fits = tested && tested.getBoundExprs().front() == step &&
              test.getPredicate() == arith::CmpIPredicate::eq &&
              matchPattern(test.getRhs(), m_Zero()) &&
              isa_and_nonnull<arith::AddFOp, arith::AddIOp>(add) &&
              add->hasOneUse() && before->hasOneUse() &&
              *before->user_begin() == add && stride && *stride != 0 &&
              !transforms::readsData(store.getOffset()) &&
              before.getOffset() ==
                  store.getOffset().substitute(step, max(step - 1, 0)) &&
              before.getType().getIntOrFloatBitWidth() >= 32;
  return fits ? before : nullptr;
}

struct RunningSum {
  void operator()(BlockEmitter &b);

  Value add(BlockEmitter &b, Value x, Value y) {
    if (before.getType().isInteger())
      return arith::AddIOp::create(b.builder, x, y);
    return arith::AddFOp::create(b.builder, x, y);
  }
  /// `sum`, plus `term` if `condition` is not negative.
  Value addIf(BlockEmitter &b, const Dim &condition, Value sum, Value term) {
    Value holds = b.e.allHold(condition), next = add(b, sum, term);
    return holds ? arith::SelectOp::create(b.builder, holds, next, sum) : next;
  }
  /// `carry` plus the `own` of the threads before this one, and plus those of
  /// all the block's.
  std::pair<Value, Value> share(BlockEmitter &b, Value carry, Value own);

  prim::LoopsOp stage;
  prim::CurrentOp before;
  /// Adding it changes nothing, not even the sign of a zero.
  Value nothing;
};

std::pair<Value, Value> RunningSum::share(BlockEmitter &b, Value carry,
                                          Value own) {
  constexpr int64_t kWarps = kScanThreads / kWarp;
  Value earlier = nothing;
  for (int64_t mask = 1; mask < kWarp; mask *= 2) {
    Value other = b.shuffle(own, mask);
    earlier = addIf(b, mod(floorDiv(b.thread, mask), 2) - 1, earlier, other);
    own = add(b, own, other);
  }
  Value totals = b.share(own.getType(), kWarps);
  Dim warp = floorDiv(b.thread, kWarp);
  b.e.branch(-mod(b.thread, kWarp), [&] { b.write(totals, warp, own); });
  b.barrier();
  Value start = carry;
  for (int64_t i = 0; i < kWarps; ++i) {
    Value total = b.read(totals, own.getType(), i);
    start = addIf(b, warp - 1 - i, start, total);
    carry = add(b, carry, total);
  }
  b.barrier();
  return {add(b, start, earlier), carry};
}

void RunningSum::operator()(BlockEmitter &b) {
  Type type = before.getType();
  nothing = arith::ConstantOp::create(
      b.builder, type.isInteger() ? b.builder.getZeroAttr(type)
                                  : TypedAttr(FloatAttr::get(type, -0.0)));
  Value stored = stage.getBlock().back().getOperand(0);
  Dim length = stage.getExtents().front(),
      stretches = ceilDiv(length, kScanThreads * kNeighbours);
  Dims index = b.split(b.block, stage.getExtents().drop_front());
  index.insert(index.begin(), 0);
  b.e.loop(0, stretches, stretches, nothing,
           [&](const Dim &stretch, ValueRange carried) {
             Dim first = (stretch * kScanThreads + b.thread) * kNeighbours;
             // Past the end a thread repeats the last term, which only reaches
             // sums that are not stored.
             SmallVector<Point, 0> points;
             Emitter::Values sums;
             for (int64_t i = 0; i < kNeighbours; ++i) {
               index.front() = b.within(min(first + i, length - 1), length);
               Point &point =
                   points.emplace_back(BlockEmitter::at(stage, index));
               point.values[before] = nothing;
               Value term = b.valueAt(stored, point);
               sums.push_back(i ? add(b, sums.back(), term) : term);
             }
             auto [start, carry] = share(b, carried[0], sums.back());
             for (int64_t i = 0; i < kNeighbours; ++i) {
               points[i].values[stored] = add(b, start, sums[i]);
               b.e.branch(length - 1 - first - i,
                          [&] { b.emitTile(stage, points[i], 1); });
             }
             return Emitter::Values{carry};
           });
}

} // namespace

std::optional<Schedule> scheduleRunningSum(prim::LoopsOp stage) {
  // With more columns for their length, a thread for each is as quick.
  constexpr int64_t kMinLength = 64, kColumnsPerStep = 2;
  if (!prim::isOrdered(stage))
    return std::nullopt;
  Dim columns = product(stage.getExtents().drop_front());
  int64_t length = transforms::estimate(stage.getExtents().front(), stage);
  prim::CurrentOp before = matchRunningSum(stage);
  if (!before || length < kMinLength ||
      transforms::estimate(columns, stage) > kColumnsPerStep * length)
    return std::nullopt;
  return Schedule{"running sum", kScanThreads, columns,
                  RunningSum{stage, before}};
}

} // namespace kiln::codegen::gpu
