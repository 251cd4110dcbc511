// The schedules in which threads do not work together.

#include "lib/Compiler/Codegen/Gpu/BlockEmitter.h"
#include "lib/Compiler/Codegen/Gpu/Schedule.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::codegen::gpu {
namespace {

/// A thread for each index of `extents`.
Schedule forEachIndex(StringRef name, const Dims &extents,
                      std::function<void(BlockEmitter &, const Dims &)> body) {
  Dim total = product(extents);
  int64_t threads =
      total.isConstant()
          ? std::clamp<int64_t>(llvm::alignTo(total.constant(), kWarp), kWarp,
                                kThreads)
          : kThreads;
  return {name, threads, ceilDiv(total, threads),
          [=, body = std::move(body)](BlockEmitter &b) {
            Dim number = b.block * threads + b.thread;
            b.e.branch(total - 1 - number,
                       [&] { body(b, b.split(number, extents)); });
          }};
}

/// How many neighbouring elements each thread takes. LLVM merges their loads
/// and stores into single accesses of up to 16 bytes.
int64_t neighboursOf(prim::LoopsOp stage, ArrayRef<Dim> parallel) {
  constexpr int64_t kNeighbours = 4, kMaxOps = 64, kMinElements = 4096;
  bool fits = !parallel.empty() && mod(parallel.back(), kNeighbours) == 0 &&
              transforms::estimate(product(parallel), stage) >= kMinElements &&
              prim::elementBytes(stage->getResult(0).getType()) <= 4 &&
              transforms::countOps(stage) <= kMaxOps;
  return fits ? kNeighbours : 1;
}

/// The body of an ordered scatter that adds `term` to the element that it
/// overwrites. If `kept` is not null, it adds only where `kept` is true.
struct Addition {
  Value term, kept;
};

std::optional<Addition> matchAddition(prim::LoopsOp stage) {
  auto store = cast<prim::StoreOp>(stage.getBlock().back());
  SmallVector<prim::CurrentOp> reads;
  stage->walk([&](prim::CurrentOp read) { reads.push_back(read); });
  if (reads.size() != 1 || reads[0].getOffset() != store.getOffset())
    return std::nullopt;
  Value old = reads[0], sum = store.getValue(), kept;
  if (auto choice = sum.getDefiningOp<arith::SelectOp>();
      choice && choice.getFalseValue() == old) {
    kept = choice.getCondition();
    sum = choice.getTrueValue();
  }
  Operation *add = sum.getDefiningOp();
  if (!isa_and_nonnull<arith::AddFOp, arith::AddIOp>(add) || !sum.hasOneUse() ||
      add->getOperand(0) != old || !old.hasNUses(kept ? 2 : 1) ||
      !llvm::is_contained({32U, 64U}, sum.getType().getIntOrFloatBitWidth()))
    return std::nullopt;
  return Addition{add->getOperand(1), kept};
}

} // namespace

Schedule scheduleElements(prim::LoopsOp stage) {
  bool isOrdered = prim::isOrdered(stage);
  Dims parallel(stage.getExtents().drop_front(isOrdered));
  Dim steps = isOrdered ? stage.getExtents().front() : 1;
  int64_t neighbours = neighboursOf(stage, parallel);
  if (neighbours > 1)
    parallel.back() = floorDiv(parallel.back(), neighbours);
  return forEachIndex(isOrdered ? "scan" : "elementwise", parallel,
                      [=](BlockEmitter &b, const Dims &first) mutable {
                        b.e.loop(0, steps, steps, [&](const Dim &step) {
                          SmallVector<Point, 0> points;
                          for (int64_t i = 0; i < neighbours; ++i) {
                            Dims index = first;
                            if (neighbours > 1)
                              index.back() = first.back() * neighbours + i;
                            if (isOrdered)
                              index.insert(index.begin(), step);
                            points.push_back(BlockEmitter::at(stage, index));
                          }
                          b.evaluateAll(stage, points);
                          b.emitTile(stage, points, points.size());
                        });
                      });
}

std::optional<Schedule> scheduleRuns(prim::LoopsOp stage) {
  if (!prim::isOrdered(stage) || !stage->hasAttr(transforms::kRunsAttr))
    return std::nullopt;
  Dim offset = cast<prim::StoreOp>(stage.getBlock().back()).getOffset();
  return forEachIndex(
      "runs", Dims(stage.getExtents()),
      [=](BlockEmitter &b, Dims index) mutable {
        Dim steps = stage.getExtents().front(), step = index.front();
        Point point = BlockEmitter::at(stage, index);
        index.front() = b.within(min(step + 1, steps - 1), steps);
        Point next = BlockEmitter::at(stage, index);
        Dim move = b.resolve(offset, next) - b.resolve(offset, point);
        b.e.branch(max(isNonZero(move) - 1, step + 1 - steps),
                   [&] { b.emitTile(stage, point, 1); });
      });
}

std::optional<Schedule> scheduleAtomics(prim::LoopsOp stage) {
  std::optional<Addition> addition =
      prim::isOrdered(stage) ? matchAddition(stage) : std::nullopt;
  if (!addition)
    return std::nullopt;
  Dim offset = cast<prim::StoreOp>(stage.getBlock().back()).getOffset();
  if (!transforms::readsData(offset))
    return std::nullopt;
  Schedule schedule = forEachIndex(
      "atomics", Dims(stage.getExtents()),
      [=, addition = *addition](BlockEmitter &b, const Dims &index) {
        Point point = BlockEmitter::at(stage, index);
        Value term = b.valueAt(addition.term, point);
        Value address = b.e.addressAt(b.storage.at(stage->getResult(0)).base,
                                      term.getType(), b.resolve(offset, point));
        auto add = [&] {
          LLVM::AtomicRMWOp::create(
              b.builder,
              term.getType().isInteger() ? LLVM::AtomicBinOp::add
                                         : LLVM::AtomicBinOp::fadd,
              address, term, LLVM::AtomicOrdering::monotonic, "device");
        };
        if (addition.kept)
          b.e.branch(b.valueAt(addition.kept, point), add);
        else
          add();
      });
  schedule.sharesResults = true;
  return schedule;
}

} // namespace kiln::codegen::gpu
